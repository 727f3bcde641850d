import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { whole } from "../../cli/arguments.ts";
import { startSandbox } from "../../lib/sandbox/sandbox.ts";
import { startPostgres } from "../sandbox/postgres.ts";
import { startFleet } from "./fleet.ts";
import { checkHoldings } from "./holdings.ts";
import { checkInvoices } from "./invoices.ts";
import { startLink } from "./link.ts";
import { createMerchant, startReceiver } from "./merchant.ts";
import { inflict, kills, serviceMishaps, storyMishaps, successionMishaps } from "./mishaps.ts";
import { createPayer } from "./payer.ts";
import { judgeVitalSigns } from "./vital-signs.ts";

/** In a shorter run, code is still being loaded and compiled when growth is first measured. */
const MINUTES_TO_JUDGE_GROWTH = 20;

const { minutes, keep } = new Command("./run soak")
  .description(
    "Runs indexers, consumers, ledgers and payments services under kills and faults; looks for losses and leaks.",
  )
  .option("--minutes <N>", "how long the payments go on", whole(1, 1440), 30)
  .option("--keep", "keep the logs, even if the soak passes")
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

const note = (text) => console.log(`${new Date().toISOString().slice(11, 19)} ${text}`);

async function startWorld(stack, folder) {
  const stop = (part) => part.stop();
  const sandbox = stack.adopt(await startSandbox({ indexer: false }), stop);
  const postgres = stack.adopt(await startPostgres(), stop);
  const link = async (url) => stack.use(await startLink(url));
  const links = {
    RPC: await link(sandbox.anvil.url),
    WebSocket: await link(sandbox.anvil.wsUrl),
    "Basic Data Service": await link(sandbox.basicData.url),
    SNS: await link(sandbox.env.AWS_ENDPOINT_URL_SNS),
    SQS: await link(sandbox.env.AWS_ENDPOINT_URL_SQS),
    DynamoDB: await link(sandbox.env.AWS_ENDPOINT_URL_DYNAMODB),
    PostgreSQL: await link(postgres.url),
  };
  const env = {
    ...sandbox.env,
    CEI_RPC_HTTP_URL: links.RPC.url,
    CEI_RPC_WS_URL: links.WebSocket.url,
    CEI_BASIC_DATA_SERVICE_URL: links["Basic Data Service"].url,
    AWS_ENDPOINT_URL_SNS: links.SNS.url,
    AWS_ENDPOINT_URL_SQS: links.SQS.url,
    AWS_ENDPOINT_URL_DYNAMODB: links.DynamoDB.url,
    CEI_ARCHIVE: "s3://archive",
    CEI_ON_REORG: "retract",
    CEI_POLL_INTERVAL_SECONDS: "1",
    CEI_WS_RETRY_INTERVAL_SECONDS: "5",
    CEI_TOKEN_REFRESH_INTERVAL_SECONDS: "10",
    CEI_LEDGER_RECONCILE_SECONDS: "30",
  };
  const receivers = [stack.adopt(await startReceiver(), stop), stack.adopt(await startReceiver(), stop)];
  const fleet = stack.use(startFleet({ env, folder, receivers, ledgerDsn: links.PostgreSQL.url }));
  await fleet.veterans.indexer.process.logged(/^Indexing|standing by/);
  const readers = [...fleet.subscribers, ...fleet.services];
  const subscribed = await Promise.all(readers.map(({ process }) => process.logged(/is subscribed/)));
  const queueUrls = subscribed.map(({ queueUrl }) => queueUrl);
  const payer = createPayer(sandbox);
  const merchant = await createMerchant({ sandbox, payer, services: fleet.services });
  return { sandbox, postgres, links, fleet, queueUrls, payer, merchant };
}

async function endure(world) {
  const { fleet, payer, merchant } = world;
  const until = Date.now() + minutes * 60_000;
  using _sampling = setInterval(async () => {
    for (const { process } of Object.values(fleet.veterans)) process.kill("SIGUSR2");
    // As a monitor would. A frozen indexer does not answer.
    for (const { process } of [fleet.veterans.indexer, fleet.veterans.ledger]) {
      const visit = async (path) => (await fetch(`${await process.url()}${path}`)).text();
      await Promise.allSettled(["/", "/health", "/metrics"].map(visit));
    }
  }, 15_000);
  const [, , ...done] = await Promise.all([
    payer.payEachSecond(until),
    merchant.sell(until),
    // Only in the first third: what a leader holds until its term ends needs one long term to show.
    inflict(successionMishaps(world), { everyMs: 20_000, until: until - minutes * 40_000, note }),
    inflict(kills(fleet), { everyMs: 25_000, until, note }),
    inflict(serviceMishaps(world), { everyMs: 20_000, until, note }),
    inflict(storyMishaps(world), { everyMs: 40_000, until, note }),
  ]);
  const kinds = ["freezes and rewinds", "kills", "outages", "reorgs and thefts of messages"];
  console.log(`\n${kinds.map((kind, index) => `${done[index].length} ${kind}`).join(", ")}.`);
}

async function judge({ sandbox, fleet, payer, merchant }) {
  const failures = [];
  // Every deadline passes, and every payment becomes final.
  await sandbox.chain.client.request({ method: "evm_setNextBlockTimestamp", params: [await merchant.pastDeadlines()] });
  const block = await sandbox.mine(70);
  const terms = fleet.veterans.indexer.process.logs.filter(({ message }) => message === "Indexing");
  console.log(`${payer.transactions.size} payments; ${payer.owed.length} records are owed after the reorgs.`);
  console.log(
    `The veteran indexer began to lead at ${terms.map(({ timestamp }) => timestamp.slice(11, 19)).join(", ")}.\n`,
  );
  for (const member of fleet.subscribers) {
    const differences = await checkHoldings(member, { block, payer, sandbox });
    console.log(`${member.name}, started ${member.starts} times: ${differences.length} differences from what was paid`);
    failures.push(...differences.slice(0, 5).map((difference) => `${member.name}: ${difference}`));
  }
  for (const service of fleet.services) {
    const { differences, tally } = await checkInvoices(service, { payer, sandbox, merchant });
    console.log(`${service.name}, started ${service.starts} times: ${differences.length} differences, in ${tally}`);
    failures.push(...differences.slice(0, 5).map((difference) => `${service.name}: ${difference}`));
  }

  const rows = {};
  for (const { name, starts, process } of Object.values(fleet.veterans)) {
    if (starts > 1) failures.push(`${name} ended by itself`);
    const samples = process.logs.filter(({ message }) => message === "Vital signs");
    for (const { sign, sixths, isFlat } of judgeVitalSigns(samples)) {
      rows[`${name}: ${sign}`] = Object.fromEntries(sixths.map((at, index) => [`${index + 1}/6`, +at.toFixed(1)]));
      if (!isFlat && minutes >= MINUTES_TO_JUDGE_GROWTH) failures.push(`${name}: growth in ${sign}`);
    }
  }
  console.table(rows);
  if (minutes < MINUTES_TO_JUDGE_GROWTH) console.log(`Growth is judged from ${MINUTES_TO_JUDGE_GROWTH} minutes on.`);
  return failures;
}

async function soak(folder) {
  await using stack = new AsyncDisposableStack();
  const world = await startWorld(stack, folder);
  note(`Soaking for ${minutes} minutes. Each process leaves its log in ${folder} when it ends.`);
  await endure(world);
  return await judge(world);
}

const folder = mkdtempSync(join(tmpdir(), "cei-soak-"));
const failures = await soak(folder);
console.log(failures.length > 0 ? `✗ ${failures.join("\n✗ ")}` : "✓ The soak has passed.");
if (failures.length > 0) process.exitCode = 1;
else if (!keep) rmSync(folder, { recursive: true });
