import type * as z from "zod";
import { systemClock as clock } from "../lib/async/clock.ts";
import { backoffDelay } from "../lib/async/retry.ts";
import type { RawMessage } from "../lib/consumer/parse-message.ts";
import { QueryError, type Response } from "../lib/consumer/query/answer.ts";
import { type Channel, createRequester } from "../lib/consumer/query/requester.ts";
import type { BlockRange } from "../lib/protocol/block-ranges.ts";
import { type ArchiveBlocks, archivedSchema, type FindBlock, foundSchema } from "../lib/protocol/block-requests.ts";

const ATTEMPTS = 3;

type Request = Omit<ArchiveBlocks, "requestId"> | Omit<FindBlock, "requestId">;

export type IndexerRequests = {
  /** Without a time, it gives the confirmed block. */
  findBlock(time: number | undefined, signal: AbortSignal): Promise<z.infer<typeof foundSchema>>;
  /** Resolves once the archive has all these blocks. */
  archiveBlocks(range: BlockRange, signal: AbortSignal): Promise<void>;
};

const outcomeOf = ({ kind, body }: Response, { attributes = {} }: RawMessage): object =>
  kind === "error" ? new QueryError(body.error.code, body.error.message) : attributes;

/** Sends the requests that have one reply and no records. They may overlap one another, but not a historical query. */
export function askIndexer(channel: Channel<Request>, timeoutMs: number): IndexerRequests {
  const send = createRequester(channel, clock, timeoutMs);

  async function ask(request: Request, signal: AbortSignal): Promise<object> {
    for (let failures = 1; ; failures++) {
      const outcome = await send(request, outcomeOf, signal);
      if (!(outcome instanceof QueryError)) return outcome;
      // It has taken the request for a historical query without blocks.
      if (outcome.message.includes("fromBlock: must be")) {
        throw new Error("The indexer's release knows neither dates nor the archive. Upgrade it");
      }
      if (failures === ATTEMPTS) throw outcome;
      await clock.sleep(backoffDelay({ baseMs: 250, maxMs: 10_000 }, failures, clock), signal);
    }
  }

  return {
    findBlock: async (time, signal) => foundSchema.parse(await ask({ findBlock: { time } }, signal)),
    async archiveBlocks({ fromBlock, toBlock }, signal) {
      for (let next = fromBlock; next <= toBlock; ) {
        const reply = await ask({ archiveBlocks: { fromBlock: next, toBlock } }, signal);
        next = archivedSchema.parse(reply).blockNumber + 1;
      }
    },
  };
}
