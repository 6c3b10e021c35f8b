package browser

import "fmt"

// PointAt moves the mouse to the middle of the first element that a selector matches.
func (c *Chromium) PointAt(selector string) error {
	place, err := c.Evaluate(fmt.Sprintf(`(node => {
		node.scrollIntoView({block: "nearest"});
		const box = node.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2].join(" ");
	})(document.querySelector(%q))`, selector))
	if err != nil {
		return err
	}
	var x, y float64
	if _, err := fmt.Sscan(place, &x, &y); err != nil {
		return err
	}
	return c.call("Input.dispatchMouseEvent", fields{"type": "mouseMoved", "x": x, "y": y}, nil)
}
