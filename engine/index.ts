/** `keyturn/engine`: the commands as functions. Each rejects with an `InputError` for bad input. */

export type { KindName } from "../lib/rotation/manifest";
export { ConfigError, InputError } from "../stacks/config/errors";
export type { Context } from "./context";
export type { Operation, Report } from "./operation";
export { planAgainst } from "./operations/against";
export type { AgainstRequest } from "./operations/against";
export { plan, prepareDeploy } from "./operations/deploy";
export type { DeployReport, DeployRequest, PlanRequest } from "./operations/deploy-plan";
export type { RemovalReport } from "./operations/destroy";
export type { PlanReport } from "./operations/plan-report";
export type { RotateRequest } from "./operations/raises";
export type { RemoveRequest } from "./operations/removal";
export { prepareRemoval } from "./operations/remove";
export { prepareRotation } from "./operations/rotate";
export type { RotationReport } from "./operations/rotation-report";
export { status } from "./operations/status";
export type { Row, StatusRequest } from "./operations/status";
export type { SurveyRequest } from "./operations/survey";
export { verify } from "./operations/verify";
export type { Result } from "./operations/verify";
export type { Effect } from "./plan/effect";
export type { PlannedChange } from "./terraform/plan-text";
