// contextmd's mod. It reports what only a mod can know to the Python library, and carries out the library's answers.
// It decides nothing, and the command hooks are complete without it.

import type { Args, EngineInterface, Register } from 'claude-code'
import { registerCommands } from './commands'
import { hold, secondsLeft, startCountdown, stopCountdown } from './countdown'
import { hasTerminal, isIdle } from './facts'
import { registerHooks, takeApiError } from './hooks'
import { registerScreen } from './screen'
import { registerSteps } from './steps'
import { ask, askAndTell, currentView } from './view'

export const register: Register = (on) => {
  registerHooks(on)
  registerSteps(on)
  registerCommands(on)
  registerScreen(on)

  on('session.state', ($, e, next) => {
    stopCountdown()
    if (e.status === 'idle') {
      void whenIdle($)
    }
    return next(e)
  })

  // The keys that show a user who is there, but leave no draft for the countdown to find.
  on('ui.key', { component: 'Prompt', key: ['escape', '!', 'pageup', 'pagedown'] }, ($, e, next) => {
    void holdIfCounting($)
    return next(e)
  })
  on('ui.key', { component: 'Prompt', ctrl: true }, ($, e, next) => {
    void holdIfCounting($)
    return next(e)
  })

  on('turn.complete', { reason: 'aborted' }, ($, e, next) => {
    if (e.agentId === undefined) {
      void hold($)
    }
    return next(e)
  })

  // Such a turn has no Stop.
  on('turn.complete', { reason: 'error' }, async ($, e, next) => {
    if (e.agentId === undefined && (await hasTerminal($))) {
      await askAndTell($, { subject: 'turn failed', error: takeApiError() })
      // The session may have become idle before the library heard of the failure and asked for a clear.
      void whenIdle($)
    }
    return next(e)
  })

  on('session.load', async ($, e, next) => {
    const takenBack = await promptsTakenBack($, e)
    const result = await next(e)
    if (takenBack && result.skip === undefined) {
      await askAndTell($, { subject: 'rewound', taken_back: takenBack })
    }
    return result
  })

  on('session.compact', { trigger: ['auto', 'manual'] }, async ($, e, next) => {
    try {
      return await next(e)
    } catch (error) {
      if (e.agentId !== undefined || next.signal.aborted) {
        throw error
      }
      const view = await ask($, { subject: 'compaction failed', trigger: e.trigger, error: String(error) })
      if (!view?.text) {
        throw error
      }
      return { messages: [{ role: 'user', text: view.text, toolUses: [] }] }
    }
  })
}

/** The line can say "Esc holds" a moment before the countdown runs. */
async function holdIfCounting($: EngineInterface): Promise<void> {
  if (secondsLeft() !== undefined || (currentView()?.clear && (await isIdle($)))) {
    await hold($)
  }
}

async function whenIdle($: EngineInterface): Promise<void> {
  if (!(await hasTerminal($))) {
    return
  }
  const view = await ask($, { subject: 'view' })
  if (view?.clear && (await isIdle($))) {
    await startCountdown($, view.clear)
  }
}

/** Undefined unless the conversation is being rewound. */
async function promptsTakenBack(
  $: EngineInterface,
  e: Args<'session.load'>,
): Promise<{ prompt: string }[] | undefined> {
  if (e.id === undefined || e.messages === undefined || e.id !== (await $.session.id())) {
    return undefined
  }
  const rows = await $.session.messages({ id: e.id })
  if ('deny' in rows) {
    return []
  }
  const kept = new Set(e.messages.map((row) => row.handle))
  return rows.filter((row) => row.role === 'user' && !kept.has(row.handle)).map((row) => ({ prompt: row.text }))
}
