// Runs the tests, in a network namespace that has only loopback if one can be made.
// Arguments go to `node --test`: npm test -- pi-attention.test.ts
import { spawnSync } from "node:child_process";

const tests = [process.execPath, "--test", "--test-concurrency=2", "--test-timeout=600000", ...process.argv.slice(2)];
const isolate = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

const isolated = spawnSync("unshare", [...isolate, "true"]).status === 0;
if (!isolated) console.warn("no network namespace can be made here; only their settings keep Pi and Codex on loopback");
const { status } = isolated
  ? spawnSync("unshare", [...isolate, ...tests], { stdio: "inherit" })
  : spawnSync(process.execPath, tests.slice(1), { stdio: "inherit" });
process.exit(status ?? 1);
