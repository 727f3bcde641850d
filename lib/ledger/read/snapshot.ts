import type { SqlTransaction } from "../database/database.ts";
import type { Ledger } from "../index.ts";
import { finalizedOf, type LedgerState } from "../ledger-state.ts";
import { RequestError } from "../request-error.ts";
import type { Coverage, Transfer } from "./answers.ts";

export type Question = { finality: Coverage["finality"]; block?: number | undefined; address?: string };

export type Snapshot = SqlTransaction & { coverage: Coverage };

export function requireKept({ wallets }: LedgerState, address: string): void {
  if (wallets && !wallets.includes(address))
    throw new RequestError(`This ledger keeps only the wallets of CEI_LEDGER_WALLETS, and ${address} is not one`, 404);
}

function coverageOf(state: LedgerState, question: Question, finalityDepth?: number): Coverage {
  const { finality, block, address } = question;
  const { wallets, latestTimestamp = null } = state;
  if (address) requireKept(state, address);
  const latestBlock = state.complete?.toBlock ?? null;
  const finalizedBlock = finalizedOf(state, finalityDepth);
  const highest = finality === "latest" ? latestBlock : finalizedBlock;
  const fromBlock = state.complete?.fromBlock ?? null;
  const known = { finality, fromBlock, finalizedBlock, latestBlock, latestTimestamp, keptWallets: wallets?.length };

  if (highest === null) {
    const notice = state.complete
      ? "The indexer's node has named no finalized block. Ask with finality=latest; if the chain has no finality, set CEI_LEDGER_FINALITY_DEPTH."
      : "The ledger has had no checkpoint from the indexer yet, and knows nothing.";
    return { blockNumber: null, ...known, notice };
  }
  if (block !== undefined && block > highest) {
    const hint = latestBlock !== null && block <= latestBlock ? ": ask with finality=latest" : "";
    throw new RequestError(`block is ${block}, but the ledger's ${finality} block is ${highest}${hint}`);
  }
  const blockNumber = block ?? highest;
  if (blockNumber >= (fromBlock ?? 0)) return { blockNumber, ...known };
  const hint = block === undefined ? ": ask with finality=latest" : "";
  return {
    blockNumber,
    ...known,
    notice: `The history begins at block ${fromBlock}, after block ${blockNumber}${hint}`,
  };
}

/** Runs `work` on one snapshot of the tables, with the blocks that an answer to `question` covers in it. */
export const readSnapshot = <T>(ledger: Ledger, question: Question, work: (at: Snapshot) => Promise<T>): Promise<T> =>
  ledger.database.read(({ db, state }) =>
    work({ db, state, coverage: coverageOf(state, question, ledger.finalityDepth) }),
  );

export const readCoverage = (ledger: Ledger, question: Question): Promise<Coverage> =>
  readSnapshot(ledger, question, async ({ coverage }) => coverage);

export const statusOf = ({ finalizedBlock }: Coverage, block: number): Transfer["status"] =>
  block <= (finalizedBlock ?? -1) ? "finalized" : "unconfirmed";
