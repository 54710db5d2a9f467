// Checks that the page's lib/ holds these files of the packages that package.json
// pins, byte for byte, and nothing else. With --write, makes it so.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

const files = [
  "dompurify/LICENSE",
  "dompurify/LICENSE-MPL",
  "dompurify/dist/purify.es.mjs",
  "lit-html/LICENSE",
  "lit-html/directive-helpers.js",
  "lit-html/directive.js",
  "lit-html/directives/guard.js",
  "lit-html/directives/live.js",
  "lit-html/directives/repeat.js",
  "lit-html/lit-html.js",
  "marked/LICENSE",
  "marked/lib/marked.esm.js",
];
const packages = join(import.meta.dirname, "node_modules");
const lib = join(import.meta.dirname, "../../../cli/internal/web/page/lib");

if (process.argv.includes("--write")) {
  rmSync(lib, { recursive: true, force: true });
  for (const file of files) cpSync(join(packages, file), join(lib, file));
}

const present = readdirSync(lib, { recursive: true, encoding: "utf8" }).filter((file) => statSync(join(lib, file)).isFile());
assert.deepEqual(present.toSorted(), files.toSorted());
for (const file of files) {
  const same = readFileSync(join(lib, file)).equals(readFileSync(join(packages, file)));
  assert.ok(same, `lib/${file} differs from its package: run 'npm run libraries'`);
}
