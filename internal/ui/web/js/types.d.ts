// What the server sends. The Go side is in this package and in internal/client/runs/table.go.

type Texts = Record<string, string>;
type Phase = "Pending" | "Running" | "Suspended" | "Succeeded" | "Failed" | "Cancelled" | "Skipped";
/** What a phase is drawn as. A combination that was stopped early is Skipped, but looks different. */
type Look = Phase | "Stopped";
/** How a combination ended without a result. */
type Loss = "Stopped" | "Failed" | "Cancelled";

/** Times are milliseconds since 1970. */
interface State {
  phase: Phase;
  reason?: string;
  message?: string;
  start?: number;
  end?: number;
}

interface Place {
  id: "local" | "cluster";
  /** Follows "runs", as in `in namespace "ml"`. */
  where: string;
}

interface ListedRun extends State {
  /** local/NAME or cluster/NAMESPACE/NAME. */
  key: string;
  name: string;
  namespace?: string;
  pipeline?: string;
  created: number;
  params?: Texts;
  labels?: Texts;
  /** The number of steps in each phase. */
  counts: Partial<Record<Phase, number>>;
  /** The values that decided its sweeps, or else those of its last step with numbers. */
  headline?: Texts;
  warningCount?: number;
  suspend?: boolean;
  cancel?: boolean;
  stepNames?: string[];
  /** Its short values, by STEP.NAME. */
  values?: Texts;
}

interface Run extends ListedRun {
  uid: string;
  steps: Step[];
  timeline: Lane[];
  /** Says which steps run even if the run is suspended. */
  notHeld?: string;
  warnings?: string[];
  /** The name of the workflow file, without its directory. */
  file?: string;
  /** The start of its commit, with -dirty after it if the code had other changes. */
  commit?: string;
  branch?: string;
  reuse?: string;
  canRetry?: boolean;
}

interface Step extends State {
  name: string;
  needs: string[];
  finally?: boolean;
  segment: number;
  node?: string;
  script?: string;
  when?: string;
  call?: string;
  file?: string;
  awaitsApproval?: boolean;
  exitCode?: number;
  lastLines?: string;
  warnings?: string[];
  values?: Texts;
  /** What it used, in words. */
  usage?: string[];
  /** It has downloads, or its result may come from another run. */
  hasLineage?: boolean;
  reusedFrom?: string;
  sweep?: Sweep;
  instances: Instance[];
}

interface Lineage {
  facts: Fact[];
  note?: string;
}

/** A line about one of a step's downloads, or about the other run that made its result. */
interface Fact {
  step: { name: string; index?: number };
  text: string;
  origin?: { run: { name?: string; namespace?: string }; stale?: boolean };
}

interface Sweep {
  total: number;
  succeeded: number;
  failed: number;
  stopped: number;
  maxFailures?: number;
  best?: number;
  /** The value that picks the winner. */
  goal?: string;
}

/** A step that started, or one combination of a sweep. */
interface Instance extends State {
  index?: number;
  axes?: Texts;
  values?: Texts;
  /** The run that made it, if a retry kept it. */
  keptFrom?: string;
  /** The outcome of each attempt; that of a running one is empty. */
  attempts: string[];
  /** The memory limit of each attempt, in a step with maxMemory. */
  memory?: string[];
  group?: Group;
}

/** The ranks of a step with replicas. */
interface Group {
  ranks: number;
  /** For each attempt, the node of each rank and the rank that ended it. */
  attempts: { nodes?: string[]; failedRank?: number }[];
}

interface Lane {
  step: string;
  index?: number;
  phase: Phase;
  reason?: string;
  spans: Span[];
}

interface Span {
  kind: "waiting" | "transfer" | "work" | "lost";
  label: string;
  start: number;
  /** Absent while it lasts. */
  end?: number;
}

interface Entry {
  path: string;
  kind: "file" | "dir" | "symlink";
  size?: number;
  /** The number of files in a directory. */
  files?: number;
  target?: string;
}

interface Listing {
  dir: string;
  entries: Entry[];
  /** How many more entries the directory has. */
  more?: number;
  /** The file that was asked for, if the path named one. */
  file?: Entry;
}

/** Points are pairs of the number of the write, from 1, and the value. */
type Series = Record<string, [number, number][]>;

/** What the points do not show of a curve. */
interface CurveMarks {
  writes: number;
  /** The writes that are not finite numbers. */
  odd?: { at: number; text: string }[];
  /** The writes after which an attempt continued from a checkpoint. */
  resumes?: number[];
}

/** It has every curve, even one without points. */
type Marks = Record<string, CurveMarks>;

interface Values {
  values: Texts;
  series: Series;
  marks: Marks;
  attempt?: number;
  /** The attempts before, the latest first. */
  earlier?: Values[];
}

interface Column {
  kind: "param" | "axis" | "value" | "data" | "commit" | "origin" | "duration" | "usage" | "definition" | "code";
  name: string;
  differs: boolean;
  goal?: "max" | "min";
  unit?: "bytes" | "seconds" | "percent";
  /** What a drawn axis was drawn from. */
  range?: { log?: boolean; integer?: boolean; choices?: string[] };
}

interface Row {
  run: string;
  namespace?: string;
  index?: number;
  phase: Phase;
  reason?: string;
  message?: string;
  best?: boolean;
  /** Its place by the sweep's goal, from 1. Only a combination that succeeded has one. */
  rank?: number;
  /** It is first in a sweep that still runs. */
  leads?: boolean;
  cells: Texts;
  /** What a combination wrote that did not succeed. These are no results. */
  last?: Texts;
}

interface Comparison {
  columns: Column[];
  rows: Row[];
  notes?: string[];
  /** The run of each row, or for a sweep just the one. */
  runs: ComparedRun[];
  /** The curves of each row. */
  series: Series[];
  marks: Marks[];
}

interface ComparedRun {
  key: string;
  created: number;
}

/** Text in one style, which is CSS. */
interface Piece {
  text: string;
  style?: string;
}

/** What has changed in a log. */
interface LogFrame {
  /** The lines that will not change again, and then all those that may. */
  done: Piece[][];
  live: Piece[][];
  /** The log may have earlier lines. */
  cut?: boolean;
}

interface RetryPreview {
  /** Absent if the run's stored spec is used. */
  file?: string;
  changes?: { kind: string; what: string }[];
  steps: { name: string; keep?: boolean; keepSome?: boolean; skip?: boolean; why: string }[];
  /** The kept step that most likely reads code that changed. */
  stale?: string;
}

interface Difference {
  name: string;
  /** A unified diff, or empty with a note. */
  diff?: string;
  note?: string;
}

/** A part of the page that stays while the URL's query changes. */
interface View {
  element: HTMLElement;
  update(): void;
}
