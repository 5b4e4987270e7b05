/** Pepr's store knows no other. */
export const PEPR_NAMESPACE = "pepr-system";

/** Where Pepr's controller listens, and looks for its files. */
export const PORT = 3000;
export const HEALTH_PATH = "/healthz";
export const MOUNT_PATHS = { tls: "/etc/certs", apiPath: "/app/api-path", code: "/app/load" };
