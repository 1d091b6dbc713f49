import { Problem, readConfig } from "./api.js";
import { App } from "./app.js";
import { installShortcuts } from "./shortcuts.js";
import { installTheme } from "./theme.js";
import { Workbench } from "./workbench.js";

installTheme();
installShortcuts();
const bench = new Workbench();
try {
  new App(await readConfig(), bench);
} catch (error) {
  bench.show("", { notice: Problem.from(error) });
}
