import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ALICE, BOB, MERCHANT } from "../../lib/sandbox/accounts.ts";
import { startSandbox } from "../../lib/sandbox/sandbox.ts";
import { deployToken } from "../../lib/sandbox/token.ts";
import { openPage } from "../e2e/open-page.ts";
import { startPostgres } from "../sandbox/postgres.ts";
import { ledgerClient } from "./running-ledger.ts";

const SYMBOL = '"><img src=x id=owned>';
const TIME = String.raw`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC`;

// The tests share one chain, one ledger and one browser, and follow each other in time.
const held = new AsyncDisposableStack();
const stop = (service) => service.stop();
const sandbox = held.adopt(await startSandbox({ indexer: false }), stop);
const postgres = held.adopt(await startPostgres({ fsync: "off" }), stop);
const page = await openPage((close) => held.defer(close));
afterAll(() => held.disposeAsync());

const { chain, tokens, settlement } = sandbox;
const launch = () =>
  ledgerClient(sandbox, sandbox.cei(["ledger"], { CEI_LEDGER_DSN: postgres.url, CEI_LEDGER_TOKEN: "s3cret" }));
// The ledger waits for the topics, and should be subscribed before the indexer publishes.
await sandbox.subscribe();
let ledger = launch();
// Deployed after the start block, so its opening balances are of a block where it has no code.
const odd = await deployToken(chain, { name: "Odd", symbol: SYMBOL, decimals: 0 });
sandbox.basicData.tokens.push(odd);
await chain.send(odd, "mintMany", [ALICE, 50n]);
await chain.send(tokens[0], "transfer", [BOB, 1_500_000n], ALICE);
const paid = await sandbox.pay();
const withdrawn = await settlement.withdraw(tokens[0], 9_740_000n);

const requests = new Set();
const main = () => page.locator("main").innerText();
const alerts = () => page.getByRole("alert").allInnerTexts();
const transfers = () => page.getByRole("table", { name: "Transfers" }).locator("tbody tr").allInnerTexts();
const form = () =>
  Promise.all(["q", "finality", "block"].map((name) => page.locator(`[role=search] [name=${name}]`).inputValue()));
const click = (locator) => Promise.all([page.waitForEvent("load"), locator.click()]);
const open = async (path) => page.goto((await ledger.url()).replace("//", "//me:s3cret@") + path);

async function lookUp(q, finality = "latest") {
  await page.locator("[name=q]").fill(q);
  await page.getByRole("combobox").selectOption(finality);
  await click(page.getByRole("button", { name: "Look up" }));
  return main();
}

async function download(name) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByText(name).click()]);
  return parse(await text(await file.createReadStream()), { columns: true });
}

async function expectInView(...locators) {
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  for (const locator of locators) {
    const { x, y, width, height } = await locator.first().boundingBox();
    expect([x >= 0, x + width <= 390, y + height <= 740], String(locator)).toEqual([true, true, true]);
  }
}

beforeAll(async () => {
  await ledger.logged("The ledger is subscribed");
  sandbox.cei(["run"]);
  page.on("request", (request) => requests.add(request.resourceType()));
  await page.setViewportSize({ width: 390, height: 740 });
});

test("on a new ledger, an order and a wallet are found and called not finalized, in view on a phone", async () => {
  await ledger.catchUp();
  await open("/");
  expect(await main()).toMatch(new RegExp(`As of block [1-9]\\d* \\(${TIME}\\)`));
  expect(await lookUp(paid.orderReference, "finalized")).toMatch(/Order.*10\.00 USDX\s+not finalized.*0\.03 USDX/s);
  expect(await alerts()).toEqual([expect.stringContaining("Found, not finalized yet")]);
  await expectInView(page.getByRole("alert"), page.getByText("10.00 USDX"), page.locator("td .unconfirmed"));

  await lookUp(`\u200b ${ALICE.toUpperCase()}\u200b`, "finalized");
  expect(await page.locator("h3").allInnerTexts()).toEqual(["999,988.47 USDX", "1,000,000.00 EURX", `1,275 ${SYMBOL}`]);
  expect([await form(), await alerts()]).toEqual([[ALICE, "latest", ""], [expect.stringContaining("not finalized")]]);
  await expectInView(page.getByRole("alert"), page.locator("h3"), page.locator("section .unconfirmed"));
});

test("a wallet's page has the payments that it received, and plots one transfer as a step from the opening", async () => {
  expect(await lookUp(MERCHANT)).toMatch(/Payments received.*10\.00 USDX.*Transfers.*9\.74 USDX in/s);
  const plot = page.getByRole("img", { name: "Balance over time" });
  const dots = plot.locator("circle");
  expect((await dots.allTextContents()).map((title) => title.split(" at ")[0])).toEqual(["0.00 USDX", "9.74 USDX"]);
  expect((await plot.locator("path").boundingBox()).height).toBeGreaterThan(120);
  expect((await dots.first().boundingBox()).y).toBeGreaterThan((await dots.last().boundingBox()).y + 120);

  expect((await download("Download a statement")).filter(({ symbol }) => symbol === "USDX")).toMatchObject([
    { type: "opening", balance: "0" },
    { type: "payment received", paymentReceived: "10", fee: "0.03", orderReference: paid.orderReference },
    { type: "withdrawal", amount: "9.74" },
    { type: "closing", balance: "9.74" },
  ]);
  await click(page.getByTitle(paid.orderReference));
  expect(await page.title()).toMatch(/^Order 0x/);
});

test("the pages of a wallet and its file stay at one block while more arrive, and there is a way back", async () => {
  const before = await lookUp(ALICE);
  const first = await transfers();
  await chain.send(odd, "mintMany", [ALICE, 8n]);
  await ledger.catchUp();
  const rows = await download("Download the transfers as CSV");
  expect([rows.length, rows[0]]).toMatchObject([52, { amount: "10.03", symbol: "USDX", direction: "out" }]);

  const standing = (shown) => [/As of block \d+/.exec(shown)[0], /[\d,]+ ">/.exec(shown)[0]];
  await click(page.getByText("Older transfers"));
  expect([standing(await main()), (await transfers()).length]).toEqual([standing(before), 2]);
  await click(page.getByText("Newer transfers"));
  expect([standing(await main()), await transfers()]).toEqual([standing(before), first]);
  await click(page.getByText("Show the newest"));
  expect(await main()).toContain(`1,311 ${SYMBOL}`);
});

test("the form matches the results after a typo, after Back and from a link, and outside text stays text", async () => {
  const kinds = "A wallet is 0x and 40 hex digits, an order reference 32 or 64, and a transaction hash 64.";
  expect(await lookUp(ALICE.slice(0, -1))).toBe(`${kinds} This has 39.`);
  expect(await form()).toEqual([ALICE.slice(0, -1), "latest", ""]);
  expect(await lookUp('"><b id=owned>')).toBe(`${kinds} This has other characters.`);
  expect(await page.locator("#owned").count()).toBe(0);
  expect(await lookUp(tokens[0].domainSeparator)).toContain("No order or transaction");

  await lookUp(ALICE);
  await lookUp(BOB, "finalized");
  await page.goBack();
  expect([await form(), await page.title()]).toEqual([
    [ALICE, "latest", ""],
    expect.stringMatching(/^Wallet 0x709979/),
  ]);
  expect(await page.locator("#owned").count()).toBe(0);

  const block = String(paid.blockNumber - 1);
  await open(`/?q=${ALICE}&block=${block}&utm_source=mail`);
  expect([await form(), await main()]).toEqual([[ALICE, "latest", block], expect.stringContaining("999,998.50 USDX")]);

  expect((await open("/wallets/nothing/here")).status()).toBe(404);
  expect(await alerts()).toEqual(["There is no such page."]);
  expect(await lookUp(BOB)).toContain("1,000,001.50 USDX");
  expect([...requests]).toEqual(["document"]);
});

test("a finalized view says that a newer payment has come", async () => {
  await chain.mine(70);
  async function finalized() {
    await ledger.catchUp();
    return (await ledger.get("/health")).finalizedBlock;
  }
  await expect.poll(finalized).toBeGreaterThanOrEqual(withdrawn.blockNumber);
  expect([await lookUp(MERCHANT, "finalized"), await alerts()]).toEqual([
    expect.not.stringContaining("not finalized"),
    [],
  ]);
  await sandbox.pay();
  await ledger.catchUp();
  await lookUp(MERCHANT, "finalized");
  expect(await alerts()).toEqual([expect.stringContaining("newer transfers or payments, not finalized yet")]);
});

test("after a restart without the node, it warns with the time of its block, and a transaction keeps its names", async () => {
  await Promise.all([sandbox.anvil.stop(), ledger.stop("SIGKILL")]);
  ledger = launch();
  await open(`/?q=${withdrawn.transactionHash}`);
  expect(await main()).toMatch(new RegExp(`In block \\d+ \\(${TIME}\\).*(9\\.74 USDX.*){2}`, "s"));
  expect(await page.locator(`a[title="${tokens[0].address}"]`).count()).toBe(0);
  const behind = expect.stringMatching(`is behind.*after block \\d+ \\(${TIME}\\). The node does not answer`);
  expect(await alerts()).toEqual([behind]);
  await expectInView(page.getByRole("alert"), page.getByText("9.74 USDX"));
  for (const q of [ALICE, tokens[0].domainSeparator]) {
    await lookUp(q);
    expect(await alerts()).toEqual([behind]);
  }
});
