// A Claude Code and a library for the mod to stand between. The test sets what they say, and reads what they were told.

import type { On, SessionState } from 'claude-code'
import { type Engine, mock } from 'claude-code/testing'
import type { View } from '../library'

export function stage($: Engine, on: On) {
  const world = {
    clock: mock.clock(on),
    view: { line: '', limit: 100_000, left: 90 } as View | undefined,
    tokens: 10_000,
    compactsAt: 167_000,
    usageFails: false,
    draft: '',
    status: 'busy' as SessionState['status'],
    /** The subject of each call to the library. */
    asked: [] as string[],
    commands: [] as string[],
    notified: [] as string[],
    files: new Map<string, string>(),
    removalIsRefused: false,
    variables: new Set<string>(),
    /** For each tool step, what the command hooks found. */
    steps: [] as { skipped: boolean; hasFacts: boolean }[],

    async becomes(status: SessionState['status']) {
      world.status = status
      await $.session.state({ status })
      await world.clock.settle()
    },
    async step(tool_name = 'Bash', tool_response = '') {
      await $.classic.PostToolBatch({ tool_calls: [{ tool_name, tool_input: {}, tool_use_id: 'a', tool_response }] })
      await world.clock.settle()
    },
  }

  const answer = (event: string, value: (e: never) => unknown) =>
    on(event as 'session.id', (_$, e) => ({ value: value(e as never) as string }))
  answer('session.id', () => 'a-session')
  answer('session.cwd', () => '/project')
  answer('session.surfaces', () => ['terminal'])
  answer('session.info', () => ({ transcriptPath: '', state: { status: world.status } }))
  answer('prompt.read', () => ({ text: world.draft, cursor: 0 }))
  answer('process.hookEnv', () => ({
    CLAUDE_PID: '42',
    CLAUDE_CODE_SESSION_ID: 'a-session',
    CLAUDE_PLUGIN_DATA: '/data',
  }))
  answer('ui.log', () => undefined)
  answer('ui.notify', (e: { text: string }) => {
    world.notified.push(e.text)
    return { isSent: false, reason: 'no-channel' }
  })
  answer('env.set', (e: { name: string }) => {
    world.variables.add(e.name)
    return {}
  })
  answer('fs.exists', (e: { path: string }) => world.files.has(e.path))
  answer('fs.write', (e: { path: string; text: string }) => void world.files.set(e.path, e.text))
  on('fs.remove', (_$, e) => {
    if (world.removalIsRefused) {
      return { deny: 'the sandbox keeps this name' }
    }
    world.files.delete(e.path)
    return { value: undefined }
  })
  answer('session.usage', () => {
    if (world.usageFails) {
      return undefined
    }
    const breakdown = { isAutoCompactEnabled: true, autoCompactThreshold: world.compactsAt, apiUsage: null }
    return { startedAt: 0, rateLimits: [], context: { tokens: world.tokens, window: 200_000, breakdown } }
  })
  answer('process.run', (e: { init: { stdin: string } }) => {
    world.asked.push(JSON.parse(e.init.stdin).subject)
    return { exitCode: 0, stdout: world.view ? JSON.stringify(world.view) : '', stderr: '' }
  })

  on('session.state', (_$, e) => ({ status: e.status }))
  on('command.run', (_$, e) => {
    world.commands.push(e.command)
    return {}
  })
  on('classic.PostToolBatch', (_$, e) => {
    const skipped = world.files.has('/data/idle-step-a-session-42') && !world.variables.has('CONTEXTMD_FLAG_IS_STUCK')
    world.steps.push({ skipped, hasFacts: 'contextmd' in e })
    return {}
  })
  return world
}
