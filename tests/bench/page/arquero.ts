import { fromCSV, op, type ColumnTable } from "arquero";
import type { FileName } from "../data.ts";
import { type Work, type WorkName } from "../work.ts";
import type { Contender, Files } from "./contender.ts";

type Tables = Record<FileName, ColumnTable>;

const totals = (emp: ColumnTable): ColumnTable =>
  emp
    .groupby("DEPTNO", "JOB")
    .rollup({ STAFF: op.count(), TOTAL: op.sum("SAL"), MOST: op.max("SAL") });

/** Arquero runs no SQL, and so no scenario 3. */
const VERBS: Partial<Record<WorkName, (tables: Tables) => ColumnTable>> = {
  read: ({ emp }) => emp,
  sort: ({ emp }) => emp.orderby("ENAME", "EMPNO"),
  join: ({ emp, dept }) =>
    emp.join_left(dept.rename({ DEPTNO: "DEPTNO_1" }), ["DEPTNO", "DEPTNO_1"]),
  group: ({ emp }) => totals(emp),
  derive: ({ emp }) =>
    emp.filter("d => d.SAL > 2000").derive({
      LABEL: "d => op.lower(d.ENAME) + '-' + d.JOB",
      YEARLY: "d => d.SAL * 12 + 100",
    }),
  "scenario-1": ({ emp, dept }) =>
    emp
      .derive({ DNAME: "d => null", LOC: "d => null" })
      .concat(dept)
      .orderby("DEPTNO", "EMPNO")
      .derive({ DNAME: op.fill_down("DNAME"), LOC: op.fill_down("LOC") })
      .filter("d => d.EMPNO != null"),
  "scenario-2": ({ source, destination }) => {
    const written = source.antijoin(destination, [
      ["ID", "ModifiedDate"],
      ["ID", "ModifiedDate"],
    ]);
    return destination.antijoin(written, "ID").concat(written);
  },
  whole: ({ emp }) => totals(emp.filter("d => d.SAL > 2000")),
};

export async function start(
  name: string,
  work: Work,
  files: Files,
): Promise<Contender | undefined> {
  const verbs = VERBS[name as WorkName];
  if (!verbs) return undefined;
  const texts = await Promise.all(
    [...files].map(async ([file, blob]) => [file, await blob.text()]),
  );
  const read = (): Tables =>
    Object.fromEntries(
      texts.map(([file, text]) => [file, fromCSV(text)]),
    ) as Tables;
  const loaded = work.isLoaded ? read() : undefined;
  let result: ColumnTable | undefined;
  return {
    async reset() {
      result = undefined;
    },
    async run() {
      result = verbs(loaded ?? read()).reify();
    },
    csv: async () => result!.toCSV(),
  };
}
