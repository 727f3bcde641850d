import type { Clock } from "../../../async/clock.ts";
import { ConfigError } from "../../../errors/config-error.ts";
import type { Telemetry } from "../../../status/telemetry.ts";
import { guardProvider } from "../../guard-provider.ts";
import type { Member, PoolOf } from "../../pool.ts";
import type { HeaderCache } from "../ancestry.ts";
import { type Client, createClient } from "./client.ts";
import type { Transport } from "./transport.ts";
import { quantity } from "./values.ts";

/** What its replies have shown about a provider. */
type Learned = {
  /** The most addresses that it takes in one filter. */
  maxAddresses: number;
  /** Above 0 while `eth_getBlockReceipts` is taken not to be offered. */
  readsWithoutBlockReceipts: number;
  /** Whether `eth_getBlockReceipts` is asked by number, since it has failed by hash. */
  receiptsByNumber: boolean;
  /** What confirmed a reorg. Without batches, asking for it in every round can take longer than a Lambda runs. */
  forkHeaders: HeaderCache;
};

export interface Provider extends Client, Member<Provider> {
  learned: Learned;
}

export type Pool = PoolOf<Provider>;

export const isThrottled = ({ providers }: Pool): boolean => providers.some((provider) => provider.isThrottled());

export function createProvider(transport: Transport, chainId: number, clock: Clock, telemetry: Telemetry): Provider {
  const { name } = transport;
  const guard = guardProvider(name, checkChainId, telemetry);

  async function checkChainId(signal: AbortSignal): Promise<void> {
    const actual = quantity(await provider.call(["eth_chainId"], signal), "chain id");
    if (actual !== chainId)
      throw new ConfigError(`CEI_CHAIN_ID is ${chainId}, but ${name} in CEI_RPC_HTTP_URL serves chain ${actual}`);
  }

  const provider: Provider = {
    ...createClient(transport, clock, telemetry.status),
    name,
    learned: {
      maxAddresses: Infinity,
      readsWithoutBlockReceipts: 0,
      receiptsByNumber: false,
      forkHeaders: new Map(),
    },
    attempt: (task, signal) => guard(() => task(provider), signal),
    probe: (signal) => provider.call(["eth_blockNumber"], signal),
  };
  return provider;
}
