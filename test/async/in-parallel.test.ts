import { setImmediate } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { inParallel } from "../../lib/async/in-parallel.ts";

test("results keep the items' order, the limit holds, and no work goes on after a failure is seen", async () => {
  const item = fc.record({ turns: fc.nat(4), fails: fc.nat(19).map((roll) => roll === 0) });
  const property = fc.asyncProperty(
    fc.array(item, { maxLength: 30 }),
    fc.integer({ min: 1, max: 8 }),
    async (items, limit) => {
      let running = 0;
      let peak = 0;
      async function work(given) {
        peak = Math.max(peak, ++running);
        for (let turn = 0; turn < given.turns; turn++) await setImmediate();
        running--;
        if (given.fails) throw new Error("refused");
        return items.indexOf(given);
      }
      const outcome = await inParallel(items, work, limit).catch(({ message }) => message);
      expect(outcome).toEqual(items.some(({ fails }) => fails) ? "refused" : [...items.keys()]);
      expect(running).toBe(0);
      expect(peak).toBeLessThanOrEqual(limit);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
