// What Claude Code knows and a hook is not told. contextmd_hooks/claude/mod.py reads these fields.

import type { EngineInterface, SessionUsage } from 'claude-code'

export type Facts = {
  tokens?: number
  window: number
  /** 0 if compaction is off. */
  compacts_at?: number
  started_at_ms: number
  has_terminal: boolean
  is_idle: boolean
  /** Who sent the prompt. */
  origin?: string
}

export async function basicFacts($: EngineInterface): Promise<Facts> {
  return factsFrom($, await $.session.usage())
}

/** With the compaction point and the last reply's own tokens, which are several times slower to ask for. */
export async function fullFacts($: EngineInterface): Promise<Facts> {
  const usage = await $.session.usage({ breakdown: 'summary' })
  const facts = await factsFrom($, usage)
  const breakdown = usage.context.breakdown
  if (breakdown) {
    facts.compacts_at = breakdown.isAutoCompactEnabled ? breakdown.autoCompactThreshold : 0
  }
  if (facts.tokens) {
    facts.tokens += breakdown?.apiUsage?.output_tokens ?? 0
  }
  return facts
}

export async function hasTerminal($: EngineInterface): Promise<boolean> {
  return (await $.session.surfaces()).includes('terminal')
}

/** No turn or agent is running, and no dialog is open. */
export async function isIdle($: EngineInterface): Promise<boolean> {
  return (await $.session.info()).state?.status === 'idle'
}

async function factsFrom($: EngineInterface, usage: SessionUsage): Promise<Facts> {
  return {
    tokens: usage.context.tokens,
    window: usage.context.window,
    started_at_ms: usage.startedAt,
    has_terminal: await hasTerminal($),
    is_idle: await isIdle($),
  }
}
