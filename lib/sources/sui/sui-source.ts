import type { Clock } from "../../async/clock.ts";
import { inParallel } from "../../async/in-parallel.ts";
import type { SuiChainId } from "../../protocol/chain.ts";
import type { Telemetry } from "../../status/telemetry.ts";
import type { Verdict } from "../../watch/token-list.ts";
import { createPool } from "../pool.ts";
import type { Source } from "../source.ts";
import { createDecoder, DECODER } from "./decode/decoder.ts";
import { createPackages } from "./decode/packages.ts";
import { createCommittees } from "./proof/committees.ts";
import { createCheckpointReader } from "./read-checkpoints.ts";
import { createProvider } from "./rpc/provider.ts";
import { createUnanimous } from "./rpc/unanimous.ts";
import { createTip } from "./tip.ts";
import { checkPackages, validateCoin } from "./validate.ts";

export type SuiOptions = {
  /** There is no `verify`: nothing is ever read without proof. */
  config: { chainId: SuiChainId; httpUrls: string[]; quorum: number; pollMs: number };
  clock: Clock;
  telemetry: Telemetry;
  /** How many checkpoints are asked for at once. */
  concurrency?: number | undefined;
};

export function createSuiSource(options: SuiOptions): Source {
  const { config, clock, telemetry, concurrency = 8 } = options;
  const { chainId, quorum } = config;
  const providers = config.httpUrls.map((url, index) => createProvider(url, index, options));
  const pool = createPool(providers, quorum, clock, telemetry);
  const unanimous = createUnanimous(pool, quorum, clock, telemetry);
  const packages = createPackages(unanimous);
  const tip = createTip({ ...options, pool });
  const read = createCheckpointReader({
    pool,
    tip,
    committees: createCommittees(unanimous),
    concurrency,
    clock,
    telemetry,
  });
  return {
    connect: pool.checkChainIds,
    head: tip.number,
    // A checkpoint is final as soon as it exists.
    confirmed: tip.number,
    findFork: async () => undefined,
    finalized: async (block) => block,
    poll: tip.poll,
    followHead: tip.follow,
    read: (request) => read(request, createDecoder(request.watched, { chainId, packages, clock })),
    hashOf: (number, signal) =>
      pool.agreeOn(`checkpoint ${number}`, async (provider) => (await provider.summary(number, signal)).hash, signal),
    timestampOf: (number, signal) =>
      pool.agreeOn(
        `checkpoint ${number}`,
        async (provider) => (await provider.summary(number, signal)).timestamp,
        signal,
      ),
    async validate({ addresses }, reached, signal) {
      const check = (coinType: string): Promise<Verdict> =>
        validateCoin(coinType, { chainId, unanimous, reached, signal });
      return { settlement: null, tokens: await inParallel(addresses, check, concurrency) };
    },
    checkContracts: (contracts, signal) => checkPackages(contracts, packages, signal),
    // The checks name committees, and change with each epoch. They do not make the proof any stricter.
    requiredChecks: () => [],
    decoderOf: () => DECODER,
  };
}
