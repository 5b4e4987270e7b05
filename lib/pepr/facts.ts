/** What the manifest says of a Pepr module's secret URL path. */
export interface ApiPathFacts {
  /** Left out when keyturn puts it into no cluster, as in development mode. */
  readonly served?: {
    readonly namespace: string;
    readonly secret: string;
    readonly configuration: string;
    readonly clusterProvider?: string;
  };
}

/** The path's key in its Secret. */
export const API_PATH_KEY = "value";
