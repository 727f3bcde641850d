import { type LedgerConfig, readLedgerConfig, serveOptionsOf } from "../../config/ledger-variables.ts";
import { loadRpcSecret } from "../../config/load-variables.ts";
import { systemClock as clock } from "../../lib/async/clock.ts";
import { createScope } from "../../lib/async/scope.ts";
import { ConfigError } from "../../lib/errors/config-error.ts";
import { plainText } from "../../lib/errors/describe-error.ts";
import type { Ledger } from "../../lib/ledger/index.ts";
import { typedHex } from "../../lib/protocol/fields.ts";
import { PGLITE, requirePackages } from "../../lib/sandbox/require-packages.ts";
import { createLogger, createTelemetry } from "../../lib/status/create-telemetry.ts";
import type { Logger } from "../../lib/status/telemetry.ts";
import { defineCommand } from "../define-command.ts";
import { runService } from "../run-service.ts";
import { report, telemetry } from "../terminal.ts";

export const ledger = defineCommand({
  name: "ledger",
  description: "keep balances and history in PostgreSQL, and serve them over HTTP",
  examples: ["CEI_HTTP_PORT=8081 CEI_LEDGER_DSN=postgres://localhost/payments cei ledger"],
})
  .hook("preAction", loadRpcSecret)
  .action(runLedger);
ledger
  .command("reconcile")
  .description("check balances and supplies against the chain")
  .argument("[wallets...]", "the wallets to check; by default a sample")
  .option("--all", "check every wallet")
  .option("--finalized", "check at the finalized block, not the latest")
  .option("--json", "print the report as JSON")
  .action(async (wallets, options) => {
    process.exitCode = await reconcileLedger(wallets, options);
  });
ledger
  .command("rebuild")
  .description("derive the balances from the stored transfers again")
  .option("--openings", "also forget the opening balances, so that the chain is asked for them again")
  .option("--history", "instead delete every record, so that the ledger fetches them from the indexer again")
  .action(async (options) => {
    process.exitCode = await rebuildLedger(options);
  });

/** Throws a `ConfigError` if a provider serves another chain. Neither the providers nor the database need be up. */
async function openLedger(config: LedgerConfig, log: Logger): Promise<Ledger & AsyncDisposable> {
  const { CEI_CHAIN_ID: chainId, CEI_TOPIC_PREFIX: prefix, CEI_MQ_BROKERS: broker, CEI_EVENT_BUS: eventBus } = config;
  if ("folder" in config.CEI_LEDGER_DSN) requirePackages("A ledger without PostgreSQL", [PGLITE], "npm install");
  const telemetry = createTelemetry({ chainId, prefix, broker, eventBus }, log);
  await using opening = new AsyncDisposableStack();
  const { connectRpc } = await import("../ledger-rpc.ts");
  const rpc = await connectRpc(config, telemetry, opening.use(createScope()).signal);
  const { createNode } = await import("../../lib/ledger/node.ts");
  const node = createNode(rpc, clock, config.CEI_POLL_INTERVAL_SECONDS * 1000);
  const { openDatabase } = await import("../../lib/ledger/database/database.ts");
  const database = opening.use(await openDatabase({ dsn: config.CEI_LEDGER_DSN, chainId, prefix }, telemetry));
  const open = opening.move();
  const settings = { chainId, finalityDepth: config.CEI_LEDGER_FINALITY_DEPTH, recentOpenings: new Map() };
  return { ...settings, database, node, rpc, telemetry, clock, [Symbol.asyncDispose]: () => open.disposeAsync() };
}

async function runLedger(): Promise<void> {
  const config = readLedgerConfig(process.env);
  const log = createLogger(config.CEI_LOG_LEVEL, config.CEI_CHAIN_ID);
  await runService("The ledger", log, async (stop) => {
    log.info("Starting the ledger", { database: "url" in config.CEI_LEDGER_DSN ? "PostgreSQL" : "PGlite" });
    await using ledger = await openLedger(config, log);
    const { serveLedger } = await import("../../lib/ledger/serve-ledger.ts");
    if (!stop.aborted) await serveLedger(ledger, serveOptionsOf(config), stop);
  });
}

async function rebuildLedger(options: { openings?: boolean; history?: boolean }): Promise<number> {
  await using ledger = await openLedger(readLedgerConfig(process.env), telemetry.log);
  const { forgetHistory, rebuild } = await import("../../lib/ledger/write/entries.ts");
  if (options.history) await forgetHistory(ledger.database);
  const entries = await rebuild(ledger.database, options);
  console.log(
    options.history
      ? "The records are deleted. `cei ledger` fetches them again."
      : `The balances are rebuilt from the stored transfers: ${entries} entries.`,
  );
  return 0;
}

type ReconcileOptions = { all?: true; finalized?: true; json?: true };

async function reconcileLedger(typed: string[], { all, finalized, json }: ReconcileOptions): Promise<number> {
  const named = typed.map((text) => {
    const { data } = typedHex(20).safeParse(text);
    if (!data) throw new ConfigError(`"${plainText(text, 80)}" is not a wallet: it must be 0x and 40 hex digits`);
    return data;
  });
  if (all && named.length > 0) throw new ConfigError("Name wallets or give --all, not both");
  const config = readLedgerConfig(process.env);
  await using ledger = await openLedger(config, telemetry.log);
  const sample = all ? Infinity : config.CEI_LEDGER_RECONCILE_SAMPLE;
  const wallets = named.length > 0 ? [...new Set(named)] : sample;
  const { reconcile } = await import("../../lib/ledger/reconcile/reconcile.ts");
  const found = await reconcile(ledger, { wallets, finality: finalized ? "finalized" : "latest" });

  // The summary names no difference, since each one's alert has been printed already.
  const { blockNumber, agreeing, differing, unchecked, workedBack, reason, skippedTokens = [] } = found;
  const isEmpty = agreeing + differing + unchecked === 0 && (blockNumber === null || skippedTokens.length === 0);
  const summary = isEmpty
    ? `Nothing was checked: the ledger has no ${finalized ? "finalized " : ""}block yet.`
    : `Balances and supplies at block ${blockNumber}: ${agreeing} agree with the chain, and ${differing} differ.`;
  const lines = [
    summary,
    ...skippedTokens.map((token) => `Token ${token} was left out, since its balances change without transfers.`),
  ];
  if (workedBack > 0)
    lines.push(`${workedBack} are anchored after their opening block, so a loss before the anchor may be hidden.`);
  if (differing > 0) lines.push("Run `cei ledger rebuild`. If a difference stays, `cei rewind` to before its block.");
  if (unchecked > 0) lines.push(`${unchecked} could not be checked: ${reason}`);
  report(json, found, lines);
  return isEmpty || differing + unchecked > 0 ? 1 : 0;
}
