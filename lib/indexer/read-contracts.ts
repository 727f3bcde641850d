import { scopeFor } from "../async/timeout.ts";
import { recordTopic } from "../protocol/topics.ts";
import { type Contract, recordTypesOf } from "../watch/contracts.ts";
import type { Instance } from "./leader.ts";

/** A topic that cannot be created would otherwise hold up every later refresh of the tokens. */
const ENSURE_MS = 10_000;

export type ReadContracts = (signal: AbortSignal) => Promise<Contract[]>;

/** Reads the further contracts and creates their topics, which must exist before the cursor names the contracts. */
export function withTopics({ config, source, publisher, clock }: Instance, read: ReadContracts): ReadContracts {
  const ensured = new Set<string>();
  return async (signal) => {
    const contracts = await read(signal);
    await source.checkContracts?.(contracts, signal);
    const topics = recordTypesOf(contracts).map((type) => recordTopic(config.prefix, type));
    const fresh = topics.filter((topic) => !ensured.has(topic));
    if (fresh.length === 0) return contracts;
    using limit = scopeFor(clock, ENSURE_MS, signal);
    async function ensure(topic: string): Promise<void> {
      await publisher.ensure([topic], limit.signal).catch(() => {
        signal.throwIfAborted();
        throw new Error(`The topic ${topic} could not be found or created`);
      });
      ensured.add(topic);
    }
    await Promise.all(fresh.map(ensure));
    return contracts;
  };
}
