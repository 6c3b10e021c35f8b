package browser

import (
	"errors"
	"fmt"
)

// Visit loads a URL anew, even where it differs from the last only after its #.
func (c *Chromium) Visit(url string) error {
	return errors.Join(c.call("Page.navigate", fields{"url": "about:blank"}, nil), c.call("Page.navigate", fields{"url": url}, nil))
}

// Evaluate returns the value of a JavaScript expression, as text.
func (c *Chromium) Evaluate(expression string) (string, error) {
	var answer struct {
		Result           struct{ Value, Description string }
		ExceptionDetails *struct{}
	}
	err := c.call("Runtime.evaluate", fields{"expression": "String(" + expression + ")"}, &answer)
	if err == nil && answer.ExceptionDetails != nil {
		err = fmt.Errorf("%s: %s", expression, answer.Result.Description)
	}
	return answer.Result.Value, err
}

// Type enters text at the cursor, a character at a time.
func (c *Chromium) Type(text string) (err error) {
	for _, character := range text {
		err = errors.Join(err, c.call("Input.insertText", fields{"text": string(character)}, nil))
	}
	return err
}

var keyCodes = map[string]int{"Backspace": 8, "Enter": 13, "ArrowUp": 38, "ArrowDown": 40, "y": 89, "z": 90}

// Press presses and releases Backspace, Enter, ArrowUp or ArrowDown.
func (c *Chromium) Press(key string) error { return c.press(key, 0) }

// PressWithControl presses and releases y or z, while Ctrl is held.
func (c *Chromium) PressWithControl(key string) error { return c.press(key, 2) }

func (c *Chromium) press(key string, modifiers int) error {
	down := fields{"type": "keyDown", "key": key, "windowsVirtualKeyCode": keyCodes[key], "modifiers": modifiers}
	if key == "Enter" {
		down["text"] = "\r"
	}
	return errors.Join(c.call("Input.dispatchKeyEvent", down, nil), c.call("Input.dispatchKeyEvent", fields{"type": "keyUp", "key": key}, nil))
}

// Resize sets the window's size in pixels.
func (c *Chromium) Resize(width, height int) error {
	return c.call("Emulation.setDeviceMetricsOverride", fields{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}
