// contextmd's slash commands.

import type { On } from 'claude-code'
import { OUR_TEXT } from './library'
import { ask, askAndTell } from './view'

const OUR_COMMAND = /^contextmd:/
const BLOCKED_BY_US = /^UserPromptSubmit operation blocked by hook:\n(?=contextmd: )/

let turnIsRunning = false
const rowsSeen = new Set<string>()

export function registerCommands(on: On): void {
  on('command.run', { command: OUR_COMMAND }, async ($, e, next) => {
    const view = await ask($, { subject: 'command', prompt: `/${e.command} ${e.args}`, origin: e.origin.kind })
    if (!view?.text) {
      return next(e)
    }
    // Claude Code puts the plugin's name before the text.
    return { text: view.text.replace(OUR_TEXT, ''), context: view.note ? [view.note] : [], isTextDisplayOnly: true }
  })

  // Claude Code would draw the answer as Markdown, which drops the underscores and stars of a path or a task.
  on('ui.render', { component: 'CommandOutput', surface: 'terminal', props: { command: OUR_COMMAND } }, ($, e) => {
    const { Box, Text } = $.ui.resolve(e)
    return (
      <Box>
        <Box flexShrink={0}>
          <Text dimColor>{'  ⎿  '}</Text>
        </Box>
        <Text>{e.props.text}</Text>
      </Box>
    )
  })

  // A prompt that would have started a turn is refused by the hook, as when there is no handoff to resume.
  on('session.append', { door: 'notice' }, (_$, e, next) => {
    const [block] = e.message.content
    if (block?.type !== 'text' || typeof block.text !== 'string' || !BLOCKED_BY_US.test(block.text)) {
      return next(e)
    }
    const content = [{ type: 'text', text: block.text.replace(BLOCKED_BY_US, '') }]
    return next({ ...e, message: { ...e.message, content } })
  })

  on('turn.start', (_$, e, next) => {
    turnIsRunning ||= e.agentId === undefined
    return next(e)
  })

  on('turn.complete', (_$, e, next) => {
    turnIsRunning &&= e.agentId !== undefined
    return next(e)
  })

  // A command that is typed in mid-turn waits for the turn's end. With a mod loaded, the transcript does not say which
  // command that is, and no event does. Only its row on the screen shows it.
  const typedCommand = { text: /^\/contextmd:/, origin: { kind: 'composer' } } as const
  on('ui.render', { component: 'UserMessage', props: typedCommand }, ($, e, next) => {
    const isNew = !rowsSeen.has(e.requestId)
    rowsSeen.add(e.requestId)
    if (isNew && turnIsRunning) {
      const prompt = e.props.text
      $.clock.after(0, () => askAndTell($, { subject: 'queued command', prompt, origin: 'composer' }))
    }
    return next(e)
  })
}
