import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { App, Stack } from "aws-cdk-lib";
import { ChainEventIndexer } from "../../../infra/index.ts";
import { snsName } from "../../../lib/protocol/topics.ts";
import { ALICE } from "../../../lib/sandbox/accounts.ts";
import { PROPS, synthesize } from "../../infra/harness/synthesize.ts";
import { findPrograms } from "../../sandbox/postgres.ts";
import { pgliteMajorVersion } from "../pglite-version.ts";
import { readArchive, scan, until } from "./read-back.ts";

/** Each topic's first and last message, and every answer to the story's own requests. */
async function messagesOf({ topics, queues, requests }) {
  const asked = requests.map(({ body }) => JSON.parse(body).requestId);
  const messages = [...requests];
  for (const [index, queue] of queues.entries()) {
    const all = (await queue.messages()).filter(({ body }) => !body.requestId || asked.includes(body.requestId));
    const kept = all.filter((message) => message.body.requestId || message === all[0] || message === all.at(-1));
    messages.push(...kept.map(({ attributes, text }) => ({ topic: snsName(topics[index]), attributes, body: text })));
  }
  return messages;
}

async function ledgerSamples({ postgres }, { ledger, payment }) {
  // Only a reconciliation stores opening balances. The first to finish may have begun before the last payment.
  const reconciliations = () => ledger.logs.filter(({ message }) => message === "Reconciliation finished").length;
  const before = reconciliations();
  await until("a reconciliation", () => reconciliations() >= before + 2);
  const answers = {};
  for (const path of [
    ...["balances", "balance-history", "transfers"].map((route) => `/wallets/${ALICE}/${route}?finality=latest`),
    `/payments/${payment.orderReference}?finality=latest`,
    `/transactions/${payment.transactionHash}?finality=latest`,
    "/retractions",
  ]) {
    answers[path] = await (await fetch(`${await ledger.url()}${path}`)).json();
  }
  await ledger.stop();
  const dump = execFileSync(join(await findPrograms(["pg_dump"]), "pg_dump"), [
    "--column-inserts",
    "--no-owner",
    postgres.url,
  ]);
  const statements = String(dump)
    .split("\n")
    .filter((line) => !/^(--|\\|SET |SELECT pg_catalog|$)/.test(line));
  return {
    "ledger.sql": `${statements.join("\n")}\n`,
    "ledger.json": { pgliteMajorVersion: pgliteMajorVersion(), answers },
  };
}

function deploymentParameter(outdir) {
  const stack = new Stack(new App({ outdir }), "Stack");
  new ChainEventIndexer(stack, "Indexer", PROPS);
  const { Name, Value } = synthesize(stack).one("SSM::Parameter");
  return { Name, Value };
}

/** The samples, by file name. Items are in DynamoDB's own JSON. */
export const collect = async (world, told) => ({
  "messages.json": await messagesOf(told),
  "alerts.json": told.alerts,
  "domain-events.json": told.domainEvents,
  "cursors.json": told.cursors,
  "positions.json": await scan(world.sandbox, "positions"),
  "router.json": await scan(world.sandbox, "routing"),
  "archive.json": await readArchive(world.sandbox),
  "backfill.state": readFileSync(told.journal, "utf8"),
  ...(await ledgerSamples(world, told)),
  // Last, since synthesis blocks this process for so long that a server may close an idle connection unnoticed.
  "deployment.json": deploymentParameter(world.scratch),
});
