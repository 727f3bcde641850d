import { expect, test } from "vitest";
import { startAws } from "../../lib/sandbox/aws.ts";
import { runPayments } from "../../lib/sandbox/run-payments.ts";
import { awsVariables } from "../../lib/sandbox/variables.ts";

test("a cancellation ends the wait for a payments service that never subscribes", async ({ onTestFinished }) => {
  const aws = await startAws();
  onTestFinished(aws.stop);
  const cancel = new AbortController();
  const starting = runPayments(awsVariables(aws, "no.indexer"), () => {}, cancel.signal);
  cancel.abort(new Error("Ctrl-C"));
  await expect(starting).rejects.toThrow("Ctrl-C");
});
