// What the user sees: the line above the prompt, and the first line of a long text that is meant for the model.

import type { On } from 'claude-code'
import { secondsLeft } from './countdown'
import { OUR_TEXT } from './library'
import { currentView } from './view'

export function registerScreen(on: On): void {
  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const view = currentView()
    if (!view?.line || e.props.hasSurvey) {
      return next(e)
    }
    const seconds = secondsLeft() ?? view.clear?.seconds
    const line = view.line.replace('{left}', String(view.left)).replace('{seconds}', String(seconds))
    const { Text } = $.ui.resolve(e)
    return <Text dimColor={!view.clear}>{line}</Text>
  })

  // Such as the handoff that stands for a summary.
  on('ui.render', { component: 'UserMessage', props: { text: OUR_TEXT, isExpanded: false } }, (_$, e, next) => {
    if (e.props.origin.kind === 'composer') {
      return next(e)
    }
    const [firstLine = ''] = e.props.text.split('\n')
    return next({ ...e, props: { ...e.props, text: firstLine } })
  })
}
