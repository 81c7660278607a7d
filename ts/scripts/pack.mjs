// Builds the package from nothing, with the files that live outside this folder.

import { execSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
execSync("tsc -p tsconfig.build.json", { stdio: "inherit" });
cpSync("../schema", "dist/schema", { recursive: true, filter: (path) => !path.endsWith(".go") });
cpSync("../LICENSE", "LICENSE");
