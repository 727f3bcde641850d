import { mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { concat, parseAbi, parseAbiParameters, parseSignature, toHex } from "viem";
import { signTypedData } from "viem/actions";
import { expect, test } from "vitest";
import * as z from "zod";
import { ALICE, BOB, MERCHANT } from "../../lib/sandbox/accounts.ts";
import { startFaultProxy } from "../e2e/fault-proxy.ts";
import { openSandbox } from "../e2e/open-sandbox.ts";
import { launchLedger, openPostgres } from "./running-ledger.ts";

const PermitParams = parseAbiParameters(
  "address owner, address spender, uint256 value, uint256 nonce, uint256 deadline",
);
const PayWithPermitParams = ["address token", "address beneficiary", "bytes32 ref", "PermitParams permitParams"]
  .map((field) => field.split(" "))
  .map(([type, name]) => ({ type, name }));
const abi = parseAbi([
  "function transferWithPermit(address, address, uint256, uint256, uint8, bytes32, bytes32, uint8, bytes32, bytes32, address, bytes32)",
]);

/** A `TransferRequest`, as a wallet makes it. */
async function sign({ chain, settlement, tokens: [token] }, changes, acquirerId = toHex(0, { size: 16 })) {
  const permit = { owner: ALICE, spender: settlement.address, nonce: "0", deadline: String(2 ** 40), ...changes };
  const ref = concat([toHex(7, { size: 16 }), acquirerId]);
  const params = { token: token.address, beneficiary: MERCHANT, ref, permitParams: permit };
  async function signature(name, verifyingContract, types, message) {
    const domain = { name, version: "1", chainId: chain.id, verifyingContract };
    const [primaryType] = Object.keys(types);
    const signed = await signTypedData(chain.client, { account: permit.owner, domain, types, primaryType, message });
    const { yParity: v, r, s } = parseSignature(signed);
    return { v, r, s };
  }
  return {
    payWithPermitParams: params,
    payWithPermitSig: await signature(
      "StablecoinStack",
      settlement.address,
      { PayWithPermitParams, PermitParams },
      params,
    ),
    permitSig: await signature(token.name, token.address, { Permit: PermitParams }, permit),
  };
}

test("revision A: a quote is the fee of the payment that follows, and a dry run names each fault and changes nothing", async () => {
  const [sandbox, postgres] = await Promise.all([openSandbox({ revision: "A" }), openPostgres()]);
  const { chain, settlement, tokens } = sandbox;
  const node = await startFaultProxy(sandbox.anvil.url);
  const env = { CEI_LEDGER_DSN: postgres.url, CEI_RPC_HTTP_URL: node.url, CEI_LOG_LEVEL: "debug" };
  const ledger = launchLedger(sandbox, { ...env, CEI_LEDGER_DRY_RUN: "On", CEI_LEDGER_WALLETS: MERCHANT });
  sandbox.run();
  await settlement.setBaseFee(2500n);
  const { acquirerId } = await settlement.createAcquirer(tokens[0], 125n);
  await ledger.catchUp();
  const { paths } = await ledger.get("/openapi.json");
  const described = (operation, body) =>
    z.fromJSONSchema(operation.responses[200].content["application/json"].schema).parse(body);

  const asked = { blockNumber: await chain.head(), contract: settlement.address, revision: "A" };
  const fees = described(paths["/fees"].get, await ledger.get("/fees"));
  expect(fees).toMatchObject({ ...asked, tokens: [{ symbol: "USDX", baseFee: "2500" }, { symbol: "EURX" }] });
  const path = `/fees/quote?token=${tokens[0].address}&amount=12345678&acquirerId=`;
  const quote = described(paths["/fees/quote"].get, await ledger.get(path + acquirerId));
  expect(quote).toMatchObject({ ...asked, fee: "193857" });
  expect((await ledger.get(path + toHex(1, { size: 16 }))).error).toContain("unknown acquirer");

  const url = `${await ledger.url()}/payments/dry-run`;
  const post = async (body) => (await fetch(url, { method: "POST", body })).json();
  const dryRun = async (request) => described(paths["/payments/dry-run"].post, await post(JSON.stringify(request)));
  const good = await sign(sandbox, { value: quote.total }, acquirerId);
  expect(await dryRun(good)).toEqual({ ...asked, wouldSucceed: true, amount: "12345678", fee: quote.fee });
  const withV = (v) => ({ ...good, permitSig: { ...good.permitSig, v } });
  for (const v of [String(good.permitSig.v + 27), toHex(good.permitSig.v + 27)]) {
    expect(await dryRun(withV(v))).toMatchObject({ wouldSucceed: true });
  }
  expect((await post(JSON.stringify(withV(29)))).error).toBe("permitSig.v: must be 27 or 28, or 0 or 1");
  for (const [reason, changes] of Object.entries({
    expired: { deadline: "1700000000" },
    nonceAhead: { nonce: "1" },
    wrongSpender: { spender: BOB },
    insufficientBalance: { owner: MERCHANT },
  })) {
    const request = await sign(sandbox, { value: quote.total, ...changes }, acquirerId);
    expect(await dryRun(request)).toMatchObject({ wouldSucceed: false, reason });
  }
  const forged = { ...good, payWithPermitSig: good.permitSig };
  expect(await dryRun(forged)).toMatchObject({
    reason: "reverted",
    message: expect.stringContaining("binding signature"),
  });

  // Had a dry run changed anything, this would find its nonce used.
  expect(await chain.head()).toBe(asked.blockNumber);
  const { token, ref, permitParams } = good.payWithPermitParams;
  const signatures = [good.permitSig, good.payWithPermitSig].flatMap(({ v, r, s }) => [v + 27, r, s]);
  const args = [token, ALICE, quote.total, permitParams.deadline, ...signatures, MERCHANT, ref];
  await chain.send({ ...settlement, abi }, "transferWithPermit", args, BOB);
  expect(await dryRun(good)).toMatchObject({ wouldSucceed: false, reason: "nonceUsed" });
  await ledger.catchUp();
  const { payments } = await ledger.get(`/wallets/${MERCHANT}/payments?finality=latest`);
  expect(payments).toMatchObject([{ value: quote.amount, fee: quote.fee, orderReference: ref }]);

  const secret = good.permitSig.r.slice(2);
  const blank = (body) => ({ status: 200, body: JSON.stringify({ id: JSON.parse(body).id, result: "0x" }) });
  node.fault = (body) => (body.includes(secret) || body.includes("eth_getCode") ? blank(body) : undefined);
  expect((await post(JSON.stringify(good))).error).toContain("lacks that block's state");
  const echo = (body) => ({ status: 500, body: `Cannot serve ${body.slice(body.indexOf(secret) - 70)}` });
  node.fault = (body) => (body.includes(secret) ? echo(body) : undefined);
  const failures = [await post(JSON.stringify(good)), await post(`{"r":${secret}`), await post(" ".repeat(20_000))];
  expect(failures.map(({ error }) => error)).toEqual(
    [/Cannot serve/, /not JSON/, /larger/].map((text) => expect.stringMatching(text)),
  );
  expect(JSON.stringify([failures, await ledger.get("/health"), ledger.stdout, ledger.stderr])).not.toContain(
    secret.slice(0, 16),
  );
});

test("revision B: cei quote gives the schedule and the fee of the payment that follows, and says that it has no dry run", async () => {
  const sandbox = await openSandbox();
  const { settlement, tokens } = sandbox;
  await settlement.setBaseFee(2500n);
  const { acquirerId } = await settlement.createAcquirer(tokens[0], 125n);
  await using folder = await mkdtempDisposable(join(tmpdir(), "cei-quote-"));
  const file = join(folder.path, "payment.json");
  await writeFile(file, `\ufeff${JSON.stringify(await sign(sandbox, { value: "1" }))}`);
  async function quote(...args) {
    const cei = sandbox.cei(["quote", ...args]);
    return `${await cei.exited} ${cei.stdout}${cei.stderr}`;
  }

  expect(await quote()).toMatch(/^0 .*revision B.*USDX 0x\w+: 0\.0025 USDX and 30 basis points/s);
  expect(await quote("--token", "USDX", "--amount", "0.1234567")).toMatch(/^2 .*more decimals/);
  expect(await quote("--dry-run", file)).toMatch(/^1 .*revision B, and a dry run knows only revision A/);
  const quoted = await quote("--token", "usdx", "--amount", "12.345678", "--acquirer", acquirerId, "--json");
  const { amount, fee, acquiringFee } = JSON.parse(quoted.slice(2));
  await sandbox.pay({ value: 12_345_678n, acquirerId });
  await sandbox.runThrough();
  expect(await sandbox.records("PermittedTransfer")).toMatchObject([{ value: amount, fee }]);
  expect(await sandbox.records("CommissionGenerated")).toMatchObject([{ amount: acquiringFee }]);
});
