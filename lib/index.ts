export { ScopedAccess } from "./access/scoped-access";
export type { AccessAdmin, AccessUser, ScopedAccessProps } from "./access/props";
export { DnsValidatedCertificate } from "./acm/dns-validated-certificate";
export type { ExternalRecord } from "./acm/dns-validated-certificate";
export type { DnsValidatedCertificateProps, ValidationZone } from "./acm/props";
export { literal, toJson, toYaml } from "./core/expression";
export type {
  EksClusterOptions,
  PolicyStatement,
  RoleOptions,
  ServiceAccountRoleProps,
} from "./iam/props";
export { ServiceAccountRole } from "./iam/service-account-role";
export type { PolicyRule } from "./kubernetes/rbac";
export { LoadBalancerController } from "./load-balancer/load-balancer-controller";
export type { LoadBalancerControllerProps, LoadBalancerOptions } from "./load-balancer/props";
export { OvhProvider } from "./ovh/bindings";
export type { OvhProviderProps } from "./ovh/bindings";
export { OvhCluster } from "./ovh/ovh-cluster";
export type { OvhConnection } from "./ovh/ovh-cluster";
export type { OvhClusterProps, OvhNodePool, OvhPrivateNetwork, OvhTaint } from "./ovh/props";
export { RotationAnchor } from "./rotation/rotation-anchor";
export type { RotationAnchorProps, Version } from "./rotation/rotation-anchor";
export type { CertificateOptions, WebhookCertificateProps } from "./tls/props";
export { WebhookCertificate } from "./tls/webhook-certificate";
export { PeprModule } from "./pepr/pepr-module";
export type { PeprModuleProps, PeprOptions } from "./pepr/pepr-module";
export { AdmissionWebhook } from "./webhook/admission-webhook";
export type * from "./webhook/props";
