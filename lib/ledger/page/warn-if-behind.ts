import { formatBlock } from "../../status/format-values.ts";
import { duration } from "../../status/page/format.ts";
import { type Activity, checkHealth } from "../check-health.ts";
import type { Ledger } from "../index.ts";
import type { Coverage } from "../read/answers.ts";

/** Two checkpoints have failed to come. A reader is told sooner than `/health` fails, which may restart a task. */
const SILENCE_MS = 25_000;
/** An indexer that has lost its node goes on sending checkpoints, all of one block. */
const STANDSTILL_MS = 60_000;
/** The ledger does not know the confirmation depth. The longest default, on Base, takes 20 minutes. */
const MAX_LAG_SECONDS = 1800;

/** Says why the ledger's latest block may not be the chain's, with that block's time. */
export async function warnIfBehind(ledger: Ledger, activity: Activity, coverage: Coverage): Promise<string | false> {
  const { node, clock } = ledger;
  const { latestBlock } = coverage;
  if (latestBlock === null) return false;
  const { reasons, tipBlock } = await checkHealth(ledger, activity);
  const [time = null, tipTime] = await Promise.all([
    coverage.latestTimestamp ?? node.timeOf(latestBlock),
    tipBlock === null ? undefined : node.timeOf(tipBlock),
  ]);
  const silentMs = clock.now() - activity.heardAt;
  const lagSeconds = time === null || tipTime === undefined ? 0 : tipTime - time;
  const stillMs = Math.min(clock.now(), (tipTime ?? 0) * 1000) - (activity.movedAt ?? Infinity);
  const cause = [
    silentMs > SILENCE_MS && `Nothing has come from the indexer for ${duration(silentMs)}`,
    tipBlock === null && "The node does not answer",
    lagSeconds > MAX_LAG_SECONDS && `The chain is ${duration(lagSeconds * 1000)} further`,
    stillMs > STANDSTILL_MS && `The chain has gone on for ${duration(stillMs)} since it came`,
    ...reasons,
  ].find(Boolean);
  return (
    !!cause && `The ledger is behind, or may be: it lacks anything after ${formatBlock(latestBlock, time)}. ${cause}.`
  );
}
