// Has this version write each of its messages and stored formats, and keeps them for later versions to open.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSandbox } from "../../../lib/sandbox/sandbox.ts";
import manifest from "../../../package.json" with { type: "json" };
import { startPostgres } from "../../sandbox/postgres.ts";
import { SAMPLES } from "../releases.ts";
import { collect } from "./collect.ts";
import { tellPaymentsStory } from "./payments-story.ts";
import { tellStory } from "./story.ts";
import { tellSuiStory } from "./sui-story.ts";

const folder = join(SAMPLES, manifest.version);
if (existsSync(folder)) {
  console.error(`Version ${manifest.version} has its samples, and they never change: raise the version first.`);
  process.exit(2);
}

await using stack = new AsyncDisposableStack();
const scratch = stack.adopt(mkdtempSync(join(tmpdir(), "cei-samples-")), (at) => rmSync(at, { recursive: true }));
const sandbox = stack.adopt(await startSandbox({ indexer: false }), (started) => started.stop());
const postgres = stack.adopt(await startPostgres(), (started) => started.stop());
const world = { sandbox, postgres, scratch };
const samples = {
  ...(await collect(world, await tellStory(world))),
  ...(await tellPaymentsStory()),
  ...(await tellSuiStory()),
};

mkdirSync(folder);
for (const [file, sample] of Object.entries(samples)) {
  writeFileSync(join(folder, file), file.endsWith(".json") ? `${JSON.stringify(sample, null, 2)}\n` : sample);
}
console.log(`Wrote ${Object.keys(samples).join(", ")} to ${folder}`);
