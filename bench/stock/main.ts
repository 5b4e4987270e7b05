import { App } from "cdktf";
import { addAccess } from "./access";
import { addPlatform } from "./platform";

// A baseline: the same resources as keyturn's, the way a cdktf project is usually written.
const app = new App();
const [clusters, users] = process.argv.slice(2).map(Number);
for (let index = 0; index < (clusters ?? 1); index++) addAccess(app, `c${index}`, users ?? 5);
if (clusters === undefined) addPlatform(app);
app.synth();
