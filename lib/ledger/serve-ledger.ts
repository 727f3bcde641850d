import { sql } from "kysely";
import { createScope } from "../async/scope.ts";
import { ConfigError } from "../errors/config-error.ts";
import { describeError } from "../errors/describe-error.ts";
import { listen } from "../http/listen.ts";
import type { Activity } from "./check-health.ts";
import { type FollowOptions, followIndexer } from "./follow-indexer.ts";
import { type AppOptions, createApp } from "./http/ledger-app.ts";
import type { Ledger } from "./index.ts";
import { readCoverage } from "./read/snapshot.ts";
import { reconcile } from "./reconcile/reconcile.ts";

export type ServeOptions = FollowOptions &
  AppOptions & {
    httpHost: string;
    httpPort: number;
    /** An `everyMs` of 0 turns the periodic reconciliation off. */
    reconciliation: { everyMs: number; wallets: number };
  };

const PROBE_MS = 1000;
const VACUUM_MS = 60_000;
/** A ledger that restarts often would otherwise never reconcile. */
const FIRST_RECONCILIATION_MS = 60_000;

/** Follows the indexer, answers and reconciles until `stop` aborts. Rejects only on what waiting cannot cure. */
export async function serveLedger(ledger: Ledger, options: ServeOptions, stop: AbortSignal): Promise<void> {
  const { database, clock } = ledger;
  const { log } = ledger.telemetry;
  const { everyMs, wallets } = options.reconciliation;
  using running = createScope(stop);
  const { signal } = running;
  const activity: Activity = { heardAt: clock.now(), movedAt: clock.now(), problems: new Map() };
  await listen(createApp(ledger, activity, options), options, log, signal);

  async function repeat(task: () => Promise<unknown>, firstMs: number, nextMs: number, warning = ""): Promise<void> {
    for (await clock.sleep(firstMs, signal); !signal.aborted; await clock.sleep(nextMs, signal)) {
      await task().catch((error: unknown) => {
        if (error instanceof ConfigError) throw error;
        if (warning && !signal.aborted) log.warn(warning, { error: describeError(error) });
      });
    }
  }

  async function reconcileSample(): Promise<void> {
    const { finalizedBlock, fromBlock } = await readCoverage(ledger, { finality: "latest" });
    // Above the finalized block, a reorg that is still to be retracted would look like a difference.
    const finality = (finalizedBlock ?? -1) >= (fromBlock ?? 0) ? "finalized" : "latest";
    let found = await reconcile(ledger, { finality, wallets }, signal);
    // A node may keep too little state to reach back to the finalized block.
    if (finality === "finalized" && found.differing === 0 && found.unchecked > found.agreeing)
      found = await reconcile(ledger, { finality: "latest", wallets }, signal);
    const { differences: _, ...report } = found;
    activity.reconciliation = { at: new Date(clock.now()).toISOString(), ...report };
    log[report.unchecked + report.differing > 0 ? "warn" : "info"]("Reconciliation finished", report);
  }

  const tasks = [
    followIndexer(ledger, options, activity, signal),
    // The circuit logs an outage. A refused password ends the ledger, so that a restart can bring a rotated one.
    repeat(() => database.run(sql`select`), 0, PROBE_MS),
    repeat(database.vacuum, VACUUM_MS, VACUUM_MS, "The database could not be tidied"),
  ];
  const firstMs = Math.min(FIRST_RECONCILIATION_MS, everyMs);
  if (everyMs > 0) tasks.push(repeat(reconcileSample, firstMs, everyMs, "Reconciliation failed"));
  try {
    await Promise.all(tasks);
  } finally {
    running.end();
    await Promise.allSettled(tasks);
  }
}
