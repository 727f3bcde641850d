import { hasFault } from "../provider-error.ts";
import { type Source, UnreadableError } from "../source.ts";
import { createDecoder, decoderOf } from "./decode/decoder.ts";
import { type ChainOptions, createChain } from "./evm-chain.ts";
import { finalizedBlock } from "./finalized-block.ts";
import { followHeads } from "./follow-heads.ts";
import type { HeadSocket } from "./head-socket.ts";
import { getHeader } from "./header.ts";
import { rulesOf } from "./rules.ts";
import { validateList } from "./tokens/validate-list.ts";

export type EvmOptions = ChainOptions & {
  config: { pollMs: number; wsRetryMs: number };
  socket?: HeadSocket | undefined;
};

function rethrow(error: unknown): never {
  throw hasFault(error, "pruned", "inconsistent") ? new UnreadableError(error.message) : error;
}

export function createEvmSource(options: EvmOptions): Source {
  const { config, socket, clock, telemetry } = options;
  const chain = createChain(options);
  const { pool, tip } = chain;
  const { chainId, quorum } = config;
  const { nativeToken } = options.rules ?? rulesOf(chainId) ?? {};
  return {
    connect: pool.checkChainIds,
    head: tip.number,
    confirmed: tip.confirmed,
    poll: tip.poll,
    followHead: (onHead, signal) => followHeads({ tip, socket, config, clock, telemetry, onHead }, signal),
    async *read({ watched, ...request }) {
      const logs = createDecoder(watched, { ...request, chainId, clock, nativeToken });
      try {
        yield* chain.read({ ...request, ...logs });
      } catch (error) {
        rethrow(error);
      }
    },
    hashOf: (block, signal) =>
      pool.agreeOn(`block ${block}`, async (provider) => (await getHeader(provider, block, signal)).hash, signal),
    timestampOf: (block, signal) =>
      pool.agreeOn(`block ${block}`, async (provider) => (await getHeader(provider, block, signal)).timestamp, signal),
    findFork: (blocks, signal) => chain.findFork(blocks, signal).catch(rethrow),
    finalized: (block, signal) => finalizedBlock({ pool, quorum, log: telemetry.log }, block, signal),
    validate: (list, reached, signal) => validateList(list, { pool, chainId, clock, reached }, signal),
    decoderOf: (entry) => decoderOf(entry, nativeToken),
  };
}
