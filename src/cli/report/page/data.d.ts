// The page's data. src/cli/report/html.rs and src/study.rs say what each field means.

interface ReportData {
  file: string;
  model: string;
  rules: Record<string, { description: string; text: string; place: string }>;
  functions: Entry[];
}

interface Entry {
  name: string;
  costs: [before: number, after: number];
  instructions: [before: number, after: number];
  rounds: number;
  stop: string;
  error: string | null;
  rules: [name: string, count: number][];
  detail: string;
}

interface Detail {
  before: Listing;
  after: Listing | null;
  rounds: RoundGraph[];
  contest: Contest | null;
}

interface Contest {
  start: number;
  bound: number | null;
  costs: [extractor: string, cost: number | null][];
}

interface Listing {
  header: string;
  blocks: ListedBlock[];
  tables: string[];
}

interface ListedBlock {
  id: number;
  name: string;
  lines: [id: number, text: string][];
  exits: [to: number, label: string][];
}

interface RoundGraph {
  round: number;
  is_whole: boolean;
  offered: number;
  taken: number;
  classes: GraphClass[];
}

interface GraphClass {
  title: string;
  is_control: boolean;
  is_context: boolean;
  nodes: GraphNode[];
}

interface GraphNode {
  text: string;
  rule: string | null;
  cost: number | null;
  is_extracted: boolean;
  children: [position: number, isNeeded: boolean][];
}
