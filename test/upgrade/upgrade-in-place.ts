import assert from "node:assert/strict";
import { startSandbox } from "../../lib/sandbox/sandbox.ts";
import { step } from "../package/run.ts";
import { startPostgres } from "../sandbox/postgres.ts";
import { openBusiness } from "./business.ts";
import { createFleet } from "./fleet.ts";

/** These stay on the old version beside the new indexer. */
const AWAKE = ["consumer", "ledger", "router", "checkoutHandler"];
/** These are down for the whole upgrade, so the old indexer's messages wait in their queues. */
const ASLEEP = ["pglite", "checkout", "routerHandler"];

async function tellStory({ before, after, sandbox, business, fleet }) {
  const check = (claim) => step(claim, () => business.check(fleet));
  async function payAndReorg(claim) {
    const kept = await sandbox.chain.head();
    await business.pay();
    await business.check(fleet);
    await business.reorgAbove(kept);
    await business.pay();
    await check(claim);
  }

  await business.trade();
  fleet.start(before, "indexer");
  await fleet.running.get("indexer").logged("Indexing");
  fleet.start(before, ...AWAKE, ...ASLEEP);
  await check("the old programs take payments and sales");
  await business.trade();
  await payAndReorg("they take a reorg");
  business.isCatalogUp = false;
  await business.trade();
  await check("the routers keep a sale that fails");

  await fleet.stop("SIGKILL", ...ASLEEP);
  await business.trade();
  const kept = await sandbox.chain.head();
  await business.pay();
  await check("some are killed, and messages wait for them");
  await step("the new cei doctor passes", async () => {
    fleet.start(after, "doctor");
    assert.equal(await fleet.running.get("doctor").exited, 0);
    await fleet.stop("SIGKILL", "doctor");
  });

  await fleet.stop("SIGKILL", "indexer");
  await business.reorgAbove(kept);
  await business.trade();
  await sandbox.mine();
  fleet.start(after, "indexer");
  await check("the new indexer gives the old consumers the reorg and the payments of its downtime");
  await payAndReorg("they take a further reorg from it");

  await fleet.stop("SIGKILL", "consumer", "router");
  await fleet.stop("SIGTERM", "ledger", "checkoutHandler");
  await business.trade();
  await sandbox.mine();
  business.isCatalogUp = true;
  fleet.start(after, ...AWAKE, ...ASLEEP);
  await check("the new consumers go on from what the old ones stored, and route the sales that had failed");
  await business.trade();
  await payAndReorg("all agree with the chain after more payments and a reorg");
}

/** Runs the old programs until they hold data, and replaces them in the changelog's order. */
export async function upgradeInPlace(before, after, folder) {
  await using stack = new AsyncDisposableStack();
  const stop = (part) => part.stop();
  const sandbox = stack.adopt(await startSandbox({ indexer: false }), stop);
  const postgres = stack.adopt(await startPostgres({ fsync: "off" }), stop);
  const business = await openBusiness(sandbox, stack);
  const settings = { CEI_ON_REORG: "retract", CEI_LEASE_SECONDS: "10", CEI_POLL_INTERVAL_SECONDS: "0.5" };
  const env = { ...sandbox.env, ...business.env, ...settings };
  const fleet = stack.use(createFleet({ env, folder, postgresUrl: postgres.url }));
  try {
    await tellStory({ before, after, sandbox, business, fleet });
  } catch (error) {
    console.error(fleet.describe());
    throw error;
  }
}
