// The data that html.c writes into the page. The scripts here are joined into one, in order of
// name, so they share one scope; tsc, not eslint, checks that every name exists.

interface Overview {
  title?: string;
  version: string;
  notices: string[];
  rule_titles: Record<string, string>;
  downloads: { label: string; name: string; text: number }[];
  unapplied_overrides?: OverrideLine[] | null;
  tasks: Task[];
  students: Student[];
}

interface OverrideLine {
  student: string;
  task: string;
  score?: string | null;
  "handed in"?: string | null;
  reason?: string | null;
}

interface Task {
  name: string;
  points: number;
  most_points: number;
  similar: SimilarGroup[];
}

interface SimilarGroup {
  students: number[];
  tokens: number;
  unusual_tokens: number;
  identical: boolean;
}

interface Student {
  id: string;
  name?: string;
  group?: string;
  email?: string;
  login?: string;
  grades: Grade[];
}

interface Grade {
  score: number | null;
  verdict: string;
  mistakes: Record<string, string>;
  override?: string;
  override_score?: number;
  handed_in?: string;
  submission?: string;
  attempts?: number;
  days_late?: number;
  lateness_unknown?: boolean;
  record?: number;
  speed?: Speed; // The one that counts.
  measured?: Speed; // Beside an estimate.
}

interface Speed {
  metric: string;
  rate: number | null;
  shape?: string;
  estimated?: boolean;
  peak?: number | null;
  vs_plain?: number;
  vs_plain_low?: number;
  vs_plain_high?: number;
  device?: string;
  driver?: string;
}

interface Attempt {
  verdict: string;
  score?: number;
  max_score: number;
  summary?: string;
  checks?: { title: string; status: string; score: number | null; max_score: number }[];
  comments?: Remark[];
  submission?: { id: string; commit: string | null };
  performance?: Figures;
  estimate?: Figures & { device: string; limited_by: string; lines: LineCost[] };
  environment?: { device: string | null; seed: string | null; sandbox: boolean };
  url?: string;
  time?: string;
  days_late: number;
  lateness_unknown: boolean;
  penalty: number;
  counted: boolean;
  files: SourceFile[];
}

type Figures = { metric: string } & Record<string, number | null>;

interface LineCost {
  path: string;
  line: number;
  share: number;
}

interface SourceFile {
  path: string;
  text: number;
  cut: boolean;
}

interface Remark {
  rule: string;
  severity: string;
  path: string | null;
  line: number | null;
  message: string;
  detail?: string;
  fix?: Fix;
}

interface Fix {
  path: string;
  first_line: number;
  diff: string;
  score: number;
  max_score: number;
}

// What the page makes of it.

interface Task {
  rows: Row[];
  concerns: Concern[];
}

interface SimilarGroup {
  rows: Row[];
}

interface Student {
  label: string;
  rows: Row[];
}

interface Row {
  student: Student;
  task: Task;
  saved: Grade; // As clgrade wrote it.
  grade: Grade; // With the draft applied.
  draft?: Draft;
  group?: SimilarGroup;
}

interface Draft {
  score: string;
  reason: string;
}

interface Concern {
  label: string;
  advice: string;
  tone: string;
  rows: Row[];
}

interface View {
  task: Task;
  rows: Row[];
  subsets: Map<string, Row[]>;
}

interface Address {
  task: string;
  search: string;
  verdict: string;
  only: string; // The subset in the table.
  sort: string;
  page: string;
  student: string;
  review: string; // The task that is open for that student.
  attempt: string;
  among: string; // The subset that the arrows step through.
  beside: string; // The student to compare with.
}

interface Timed {
  row: Row;
  speed: Speed;
  rate: number;
  ratio: number;
  low: number;
  high: number;
}

interface Bench {
  speed: Speed;
  entries: Timed[];
}

interface Column {
  title: string;
  key: (row: Row) => string | number | null | undefined;
  cell: (row: Row) => Content;
  numeric?: boolean;
}

type Content = Node | string | number | false | null | undefined | Content[];
type Attributes = Record<string, string | number | boolean | undefined | EventListener>;
