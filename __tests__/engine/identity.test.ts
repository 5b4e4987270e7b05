import { confirmCluster, refuseTakeover } from "../../engine/identity";
import { recordedStack } from "../support/recorded";

describe("a released state, which has no pins,", () => {
  const { state, departed } = recordedStack("lab-access", ({ users }) => delete users.alice);

  test("is not given to a newer project that would revoke its users", () => {
    const attempt = (id, gone) => () => refuseTakeover(state, { projectId: () => id }, gone);
    expect(attempt("1234", departed)).toThrow("Another project");
    expect(attempt("1234", [])).not.toThrow();
    expect(attempt("original", departed)).not.toThrow();
  });

  test("knows its cluster by any one of its objects", async () => {
    const { uid } = state.objects("kubernetes_service_account_v1").at(-1);
    const answering = (each) => ({ object: async () => ({ metadata: { uid: each } }) });
    await expect(confirmCluster(state, answering(uid))).resolves.toBeUndefined();
    await expect(confirmCluster(state, answering("other"))).rejects.toThrow("--accept cluster");
  });
});
