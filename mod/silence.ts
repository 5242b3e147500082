// The flag file on which the PostToolBatch command in hooks.json exits at once.
//
// A variable would be simpler, but once a mod has set one, Claude Code is slower to start every process.

import type { EngineInterface } from 'claude-code'

let isSilenced = false
// The agents' steps overlap, and the last change that was asked for must be the last to land.
let lastChange: Promise<unknown> = Promise.resolve()

export async function silenceOurHook($: EngineInterface): Promise<void> {
  if (!isSilenced) {
    isSilenced = true
    await inOrder(async () => $.fs.write(await flagFile($), 'idle'))
  }
}

/** If the flag cannot be removed, a variable tells the command to ignore it from then on. */
export async function endSilence($: EngineInterface): Promise<void> {
  isSilenced = false
  await inOrder(() => removeFlag($).catch(() => $.env.set('CONTEXTMD_FLAG_IS_STUCK', '1')))
}

async function removeFlag($: EngineInterface): Promise<void> {
  const file = await flagFile($)
  if (await $.fs.exists(file)) {
    await $.fs.remove(file)
  }
}

/** A change that fails must not fail the event that waits for it. */
function inOrder(change: () => Promise<unknown>): Promise<unknown> {
  lastChange = lastChange.then(change).catch(() => undefined)
  return lastChange
}

/** Named for the session and the process, so that it silences no other `claude`, even after a crash. */
async function flagFile($: EngineInterface): Promise<string> {
  const env = await $.process.hookEnv()
  return `${env.CLAUDE_PLUGIN_DATA}/idle-step-${env.CLAUDE_CODE_SESSION_ID}-${env.CLAUDE_PID}`
}
