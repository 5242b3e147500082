// Sparing contextmd's hook the tool steps at which it has nothing to do.

import type { Args, EngineInterface, On } from 'claude-code'
import { fullFacts } from './facts'
import type { Skip } from './library'
import { endSilence, silenceOurHook } from './silence'
import { ask, heartbeatIsDue, showTokens, skipNoSteps, stepsToSkip, withFacts } from './view'

let stepsInTheLibrary = 0
let confirmedSkip: Skip | undefined

export function registerSteps(on: On): void {
  // This must call `next` for an idle step too. Otherwise no plugin's command hook would run.
  on('classic.PostToolBatch', async ($, e, next) => {
    if (await isIdleStep($, e)) {
      // The silence is shared, and another agent's step may need the hook.
      if (stepsInTheLibrary === 0) {
        await silenceOurHook($)
      }
      return next(e)
    }
    stepsInTheLibrary += 1
    try {
      await endSilence($)
      return await next(e.agent_id ? e : withFacts(e, await fullFacts($)))
    } finally {
      stepsInTheLibrary -= 1
      void ask($, { subject: 'view' })
    }
  }).catch(async ($, e, next) => {
    await endSilence($)
    return next(e)
  })

  // The silence ends with the turn, a reload or the session. If the mod crashes, the next Stop or prompt hook ends it.
  on('turn.complete', { isAborted: [true, false] }, ($, e, next) => endSilence($).then(() => next(e)))
  on('session.start', ($, e, next) => endSilence($).then(() => next(e)))
  on('session.end', ($, e, next) => endSilence($).then(() => next(e)))

  // Each of these can move the count at which the library has to run, or give it something to say.
  on('classic.PostModelSwitch', (_$, e, next) => afterSkippingNoSteps(next(e)))
  on('classic.ConfigChange', (_$, e, next) => afterSkippingNoSteps(next(e)))
  on('session.measure', (_$, e, next) => (e.changed.includes('rateLimits') ? afterSkippingNoSteps(next(e)) : next(e)))
}

function afterSkippingNoSteps<Result>(result: Result): Result {
  skipNoSteps()
  return result
}

async function isIdleStep($: EngineInterface, e: Args<'classic.PostToolBatch'>): Promise<boolean> {
  if (e.agent_id) {
    return !(await heartbeatIsDue()) // a subagent has a context of its own
  }
  const skip = await stepsToSkip()
  if (!skip || e.tool_calls.some((call) => skip.except.includes(call.tool_name))) {
    return false
  }
  if (!(await isConfirmed($, skip))) {
    return false
  }
  const { tokens } = (await $.session.usage()).context
  if (tokens === undefined) {
    return false
  }
  showTokens($, tokens)
  // The calls and their results are not in the count yet. They have fewer tokens than characters.
  return tokens + JSON.stringify(e.tool_calls).length < skip.below
}

/** Claude Code settles its compaction point with a process's first request, which can come after the library was asked. */
async function isConfirmed($: EngineInterface, skip: Skip): Promise<boolean> {
  if (skip !== confirmedSkip && skip.compacts_at === ((await fullFacts($)).compacts_at ?? null)) {
    confirmedSkip = skip
  }
  return skip === confirmedSkip
}
