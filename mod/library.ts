// Asking the Python library. Every answer is a view, which contextmd_hooks/session/events/mod_view.py makes.

import type { EngineInterface } from 'claude-code'
import { fullFacts } from './facts'

export type View = {
  /** For above the prompt, with `{left}` and `{seconds}` to fill in. Empty if there is nothing to say. */
  line: string
  /** The token count at which nothing is left, and the percentage that is left now. */
  limit: number
  left: number
  skip?: Skip
  /** After this long it must hear of a step, a subagent's too. It needs nothing else from those. */
  heartbeat_seconds?: number
  clear?: Clear
  alert?: string
  /** The answer to this call alone, and with a command's, what the model is told of it. */
  text?: string
  note?: string
  /** A command that starts the turn, and the prompt to send if it does not. */
  start?: { command: string; args: string; otherwise: string }
}

/** The main agent's tool steps for which the library need not run. */
export type Skip = {
  /** Below this token count, which holds for this compaction point. */
  below: number
  compacts_at: number | null
  /** The tools that it must hear of. */
  except: string[]
}

export type Clear = { ticket: string; seconds: number }

export type Call =
  | { subject: 'view' | 'cleared' | 'held' | 'held by a draft' }
  | { subject: 'command' | 'queued command'; prompt: string; origin: string }
  | { subject: 'rewound'; taken_back: { prompt: string }[] }
  | { subject: 'turn failed'; error: string }
  | { subject: 'compaction failed'; trigger: string; error: string }

/** How the library's own texts begin. If one is meant for the model, its first line is for the user. */
export const OUR_TEXT = /^contextmd: /

// The launcher is sourced, as in hooks.json, because an install can lose the run bits.
const LAUNCH = ['sh', '-c', 'set -- bridge; . "$CLAUDE_PLUGIN_ROOT/bin/launch.sh"']

/** Undefined if the library cannot be started, has failed, or is switched off. */
export async function callLibrary($: EngineInterface, call: Call): Promise<View | undefined> {
  try {
    const origin = 'origin' in call ? call.origin : undefined
    const payload = {
      ...call,
      hook_event_name: 'ModCall',
      session_id: await $.session.id(),
      transcript_path: (await $.session.info()).transcriptPath,
      cwd: await $.session.cwd(),
      contextmd: { ...(await fullFacts($)), origin },
    }
    const done = await $.process.run(LAUNCH, { stdin: JSON.stringify(payload), env: await $.process.hookEnv() })
    const view = JSON.parse(done.stdout)
    return typeof view.line === 'string' ? view : undefined
  } catch (error) {
    $.ui.log(`the library did not answer: ${error}`, { to: 'debug' })
    return undefined
  }
}
