// What the API answers with. gateway/models.py describes the fields.

export type State =
  | "not_started"
  | "in_progress"
  | "paused"
  | "ended"
  | "diarizing"
  | "awaiting_speakers"
  | "summarizing"
  | "awaiting_review"
  | "confirmed"
  | "failed";

export type Section = "summary" | "decisions" | "actions";

export interface Stretch {
  start_ms: number;
  end_ms: number;
}

export interface Caption extends Stretch {
  text: string;
}

export interface Segment extends Caption {
  id: string;
  speaker: string | null;
  language: string;
  edited: boolean;
}

export interface Gap extends Stretch {
  cause: "audio_missing" | "not_transcribed";
}

export interface Run {
  run: number;
  offset_ms: number;
  duration_ms: number;
  started_at: string | null;
  open: boolean;
}

export interface Notice {
  code: string;
  facts: { cause?: string; given_up?: number; pending?: number };
  message: string;
  hint: string | null;
}

export interface Speaker {
  id: string;
  name: string | null;
}

export interface SpeakerChoices {
  speakers: (Speaker & { speech_ms: number; quotes: Segment[] })[];
  known_names: string[];
}

export interface Item {
  id: number;
  template: string;
  evidence: string[];
  owner: string | null;
  owner_speaker: string | null;
  due: string | null;
  edited: boolean;
}

export interface Minutes extends Record<Section, Item[]> {
  source: "extracts" | "model";
  language: string;
  edited: boolean;
}

export interface Change {
  at: string;
  kind:
    | "title"
    | "speaker_name"
    | "speakers_merged"
    | "segment_text"
    | "segment_speaker"
    | "minutes_item"
    | "minutes_regenerated";
  subject: string;
  before: string | null;
  after: string | null;
}

export interface Summary {
  id: string;
  title: string;
  confirm_speakers: boolean;
  created_at: string;
  duration_ms: number;
  state: State;
  transcript_complete: boolean;
  audio: "kept" | "deleted";
  audio_deleted_at: string | null;
  keep_audio_s: number | null;
  audio_kept_until: string | null;
  progress: { windows: number; settled: number };
}

export interface Meeting extends Summary {
  runs: Run[];
  gaps: Gap[];
  notices: Notice[];
  speakers: Speaker[];
  changes: Change[];
  minutes_language: string | null;
  minutes_instructions: string | null;
  segments: Segment[];
  minutes: Minutes | null;
}

export type Role = "owner" | "editor" | "viewer";

export interface Person {
  id: string;
  name: string;
  email: string | null;
  signs_in_with: "token" | "link" | "provider";
  removed: boolean;
}

export interface Participant {
  person: Person;
  role: Role;
}

export interface Listed extends Summary {
  role: Role;
  owner: Person;
}

export interface Link {
  person: Person;
  url: string;
  expires_at: string;
}

export interface ApiToken {
  id: string;
  name: string;
  used_at: string | null;
  expires_at: string;
}

export interface TitleHit {
  meeting_id: string;
  title: string;
  created_at: string;
  matches: [from: number, to: number][];
  path: string;
}

export interface Hit extends TitleHit {
  start_ms: number;
  speaker_name: string | null;
  language: string;
  text: string;
}

export interface Destination {
  purpose: "transcription" | "captions" | "speakers" | "minutes";
  data: ("audio" | "transcript" | "vocabulary")[];
  host: string;
}
