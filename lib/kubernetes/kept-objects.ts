import { Release } from "@cdktf/provider-helm/lib/release";
import type { TerraformMetaArguments } from "cdktf";
import { Construct } from "constructs";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onSynthesize } from "../core/cdktf-internals";
import { expr, toJson } from "../core/expression";

const CHART_FOLDER = "kept-objects";
const CHART = { apiVersion: "v2", name: "keyturn-kept-objects", version: "1.0.0" };
const TEMPLATE = `{{- range regexSplit "(?m)^---" (b64dec .Values.manifests) -1 }}
{{- with fromYaml . }}
{{- if .Error }}{{ fail .Error }}{{ end }}
{{- if .metadata }}
{{- $live := lookup .apiVersion .kind "" .metadata.name }}
{{- $marks := dig "metadata" "annotations" dict $live }}
{{- $sameName := eq (get $marks "meta.helm.sh/release-name") $.Release.Name }}
{{- $samePlace := eq (get $marks "meta.helm.sh/release-namespace") $.Release.Namespace }}
{{- if or $.Values.adopt (not $live) (and $sameName $samePlace) }}
{{- $kept := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
---
{{ ternary (merge $kept .) . $.Values.keep | toJson }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
`;

export function writeKeptChart(stackFolder: string): void {
  const chart = join(stackFolder, CHART_FOLDER);
  mkdirSync(join(chart, "templates"), { recursive: true });
  writeFileSync(join(chart, "Chart.yaml"), JSON.stringify(CHART));
  writeFileSync(join(chart, "templates", "objects.yaml"), TEMPLATE);
}

export interface KeptObjectsProps extends Pick<TerraformMetaArguments, "provider" | "dependsOn"> {
  readonly releaseName: string;
  /** Holds the release's record, which says what Helm may delete: tenants must not write there. */
  readonly releaseNamespace: string;
  readonly createNamespace?: boolean;
  /** What a plan shows in place of the manifests, which can run to thousands of lines. */
  readonly description: string;
  /** YAML documents of cluster-scoped objects. */
  readonly manifests: string;
  /** Whether objects that exist already are taken over and updated, or left alone. */
  readonly adopt: boolean;
  /** Whether the objects outlive the release. */
  readonly keep: boolean;
}

/**
 * Objects that Terraform creates and never deletes, because users' data would go with them.
 * The Kubernetes provider has no such resource, and `prevent_destroy` would block the whole destroy.
 */
export class KeptObjects extends Construct {
  readonly release: Release;

  constructor(scope: Construct, id: string, props: KeptObjectsProps) {
    super(scope, id);
    const { manifests, adopt, keep } = props;
    this.release = new Release(this, "Release", {
      provider: props.provider,
      dependsOn: props.dependsOn,
      name: props.releaseName,
      namespace: props.releaseNamespace,
      chart: `./${CHART_FOLDER}`,
      version: CHART.version,
      createNamespace: props.createNamespace,
      description: props.description,
      values: [toJson({ adopt, keep })],
      setSensitive: [
        { name: "manifests", value: expr`base64encode(${manifests})`.toString(), type: "string" },
      ],
      takeOwnership: adopt,
      upgradeInstall: true,
      maxHistory: 3,
    });

    onSynthesize(this, writeKeptChart);
  }
}
