/** The parts of Kubernetes objects that the stand-in for pods reads. */

export interface Container {
  readonly args?: string[];
  readonly env?: { name: string; value?: string }[];
  readonly ports?: { name?: string; containerPort: number }[];
  readonly volumeMounts?: { name: string; mountPath: string }[];
}

export interface Pod {
  readonly metadata: {
    uid: string;
    name: string;
    namespace: string;
    labels?: Record<string, string>;
    deletionTimestamp?: string;
  };
  readonly spec: {
    serviceAccountName: string;
    containers: [Container];
    volumes?: { name: string; secret?: { secretName: string } }[];
  };
}

export interface Service {
  readonly metadata: { namespace: string };
  readonly spec: {
    clusterIP: string;
    selector?: Record<string, string>;
    ports: { port: number; targetPort: number | string }[];
  };
}

/** A pod's Secret volumes as its container would see them, by path. */
export type MountedFiles = Map<string, Buffer>;

export interface RunningPod {
  /** On loopback. */
  readonly port: number;
  stop(): unknown;
  log?(): string;
}

/** Runs what a pod's image would, and resolves once it is ready. */
export type Runtime = (pod: Pod, files: MountedFiles) => Promise<RunningPod>;
