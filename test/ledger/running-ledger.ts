import { erc20Abi } from "viem";
import { expect, onTestFailed, onTestFinished } from "vitest";
import { startPostgres } from "../sandbox/postgres.ts";

export async function openPostgres() {
  const postgres = await startPostgres({ fsync: "off" });
  onTestFinished(postgres.stop);
  return postgres;
}

/** The built `cei ledger` in a sandbox. A failing test prints its log. */
export function launchLedger(sandbox, env) {
  const cei = sandbox.cei(["ledger"], env);
  onTestFailed(() => console.error(`--- ledger\n${cei.stdout.slice(-4000)}${cei.stderr.slice(-4000)}`));
  return ledgerClient(sandbox, cei);
}

export function ledgerClient(sandbox, cei) {
  const get = async (path) => (await fetch((await cei.url()) + path)).json();
  return Object.assign(cei, {
    get,
    /** Confirms all that is on the chain, and waits for the ledger to have it. New blocks bring checkpoints sooner. */
    async catchUp() {
      const block = await sandbox.mine();
      const latest = async () => {
        await sandbox.mine(1);
        return (await get("/health")).latestBlock ?? -1;
      };
      await expect.poll(latest, { interval: 400, timeout: 75_000 }).toBeGreaterThanOrEqual(block);
      return block;
    },
    async expectChainBalances(wallets, block) {
      for (const wallet of wallets) {
        const { balances } = await get(`/wallets/${wallet}/balances?finality=latest&block=${block}`);
        const call = { abi: erc20Abi, functionName: "balanceOf", args: [wallet], blockNumber: BigInt(block) };
        const onChain = sandbox.tokens.map(async ({ address }) => [
          address,
          String(await sandbox.chain.client.readContract({ ...call, address })),
        ]);
        expect(Object.fromEntries(balances.map((at) => [at.token, at.balance]))).toEqual(
          Object.fromEntries(await Promise.all(onChain)),
        );
      }
    },
  });
}
