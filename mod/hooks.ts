// Adding the facts to the events that contextmd's command hooks hear.
//
// Every handler here must call `next`. One that does not switches off all command hooks of its event, for every plugin.

import type { EngineInterface, On } from 'claude-code'
import { basicFacts, type Facts, fullFacts, hasTerminal } from './facts'
import { OUR_TEXT, type View } from './library'
import { ask, isConnected, skipNoSteps, withFacts } from './view'

let lastPrompt = { text: '', origin: '' }
let lastApiError = ''

/** Empty if the turn failed with no answer from the API, as when Claude Code finds the request too long to send. */
export function takeApiError(): string {
  const error = lastApiError
  lastApiError = ''
  return error
}

export function registerHooks(on: On): void {
  on('prompt.submit', (_$, e, next) => {
    lastPrompt = { text: e.text, origin: e.origin.kind }
    return next(e)
  })

  on('classic.UserPromptSubmit', async ($, e, next) => {
    const result = await next(withFacts(e, await promptFacts($, e.prompt)))
    void ask($, { subject: 'view' })
    return result
  })

  on('classic.UserPromptExpansion', { command_name: 'contextmd:resume' }, async ($, e, next) =>
    next(withFacts(e, await promptFacts($, e.prompt))),
  )

  on('classic.SessionStart', async ($, e, next) => {
    const result = await next(withFacts(e, await basicFacts($)))
    void afterStart($, e.source)
    return result
  })

  on('classic.Stop', async ($, e, next) => {
    const result = await next(withFacts(e, await fullFacts($)))
    skipNoSteps()
    // Otherwise the session becomes idle, and the library is asked then.
    if (result.additionalContext?.length || e.background_tasks?.length) {
      void ask($, { subject: 'view' })
    }
    if (!result.additionalContext?.length || !isConnected() || !(await hasTerminal($))) {
      return result
    }
    return { ...result, additionalContext: await Promise.all(result.additionalContext.map((text) => fold($, text))) }
  })

  on('classic.PreCompact', async ($, e, next) => next(withFacts(e, await fullFacts($))))
  on('classic.StopFailure', async ($, e, next) => {
    if (e.agent_id === undefined) {
      lastApiError = e.last_assistant_message ?? e.error
    }
    return next(withFacts(e, await basicFacts($)))
  })
}

async function promptFacts($: EngineInterface, prompt: string): Promise<Facts> {
  const origin = prompt === lastPrompt.text ? lastPrompt.origin : undefined
  return { ...(await basicFacts($)), origin }
}

async function afterStart($: EngineInterface, source: string): Promise<void> {
  const start = (await ask($, { subject: source === 'clear' ? 'cleared' : 'view' }))?.start
  if (start) {
    // A command is refused inside a handler that the session's start waits for.
    $.clock.after(0, () => startTurn($, start))
  }
}

async function startTurn($: EngineInterface, start: NonNullable<View['start']>): Promise<void> {
  const result = await $.command.run({ command: start.command, args: start.args }).catch(() => undefined)
  if (!result?.context?.length) {
    await $.prompt.submit({ text: start.otherwise })
  }
}

/** Claude Code prints what a Stop hook tells the model. All but the first line goes as a note, which it does not print. */
async function fold($: EngineInterface, text: string): Promise<string> {
  const [firstLine = '', ...rest] = text.split('\n')
  if (!OUR_TEXT.test(text) || rest.length === 0) {
    return text
  }
  const note = await $.session.append({ message: { type: 'user', content: [{ type: 'text', text: rest.join('\n') }] } })
  return note.deny === undefined ? firstLine : text
}
