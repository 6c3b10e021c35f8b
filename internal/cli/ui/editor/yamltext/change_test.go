package yamltext_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"daybook.dev/daybook/internal/cli/ui/editor/yamltext"
	"daybook.dev/daybook/test/support/specs"
)

func TestYAMLText(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "YAML text")
}

// change sets a path to some JSON, or with none removes it.
func change(text, path, value string) (string, error) {
	d, err := yamltext.Parse(text)
	if err != nil {
		return "", err
	}
	if value == "" {
		d, err = d.Remove(yamltext.ParsePath(path))
	} else if node, jsonErr := yamltext.FromJSON(value); jsonErr != nil {
		return "", jsonErr
	} else {
		d, err = d.Set(yamltext.ParsePath(path), node)
	}
	return d.String(), err
}

var _ = DescribeTable("A change", func(before, path, value, after string) {
	Expect(change(before, path, value)).To(Equal(after))
},
	Entry("keeps a text's quotes and comment", "é:   'x'   # c\nb: 2048Mi\n", "é", `"it's"`, "é:   'it''s'   # c\nb: 2048Mi\n"),
	Entry("quotes what kubectl would not read as text", "a: x\n", "a", `"no"`, "a: \"no\"\n"),
	Entry("quotes a comma in brackets", "a: {b: x, c: y}\n", "a.b", `"p, q"`, "a: {b: \"p, q\", c: y}\n"),
	Entry("writes lines as a block", "a: x # c\nb: 1\n", "a", `"p\n\n  q\n"`, "a: | # c\n  p\n\n    q\nb: 1\n"),
	Entry("keeps a block's indent", "a: | # c\n    p\n    q\n# d\n", "a", `"p\nr\n"`, "a: | # c\n    p\n    r\n# d\n"),
	Entry("keeps a block whose last line ends in a space", "a: |\n  p\n", "a", `"p\nq "`, "a: |-\n  p\n  q \n"),
	Entry("keeps the lines of a folded text", "a: >-\n  p q\n  r s\n  t\nb: 1\n", "a", `"p q x, y s t"`, "a: >-\n  p q\n  x, y s\n  t\nb: 1\n"),
	Entry("gives a folded text a line break", "a: >-\n  p\n  q\nb: 1\n", "a", `"p\nq"`, "a: |-\n  p\n  q\nb: 1\n"),
	Entry("keeps an anchor that nothing uses", "a: &x 'p' # c\n", "a", `"q"`, "a: &x 'q' # c\n"),
	Entry("keeps a comment out of a new block", "a: x\n  # d\n", "a", `"p\nq"`, "a: \"p\\nq\"\n  # d\n"),
	Entry("fills an empty value", "a: # c\nb: 1\n", "a.x.z", `1`, "a: # c\n  x:\n    z: 1\nb: 1\n"),
	Entry("adds a key above the comments that follow", "a:\n    b: 1 # c\n# d\ne: 2", "a.f", `["g"]`, "a:\n    b: 1 # c\n    f:\n      - g\n# d\ne: 2"),
	Entry("adds a key in brackets", "a: { b: 1 }\n", "a.c", `true`, "a: { b: 1, c: true }\n"),
	Entry("changes one item", "a:\n- p # 1\n- q # 2\n- r # 3\n# d\nb: 1\n", "a", `["p", "x", "r"]`, "a:\n- p # 1\n- x # 2\n- r # 3\n# d\nb: 1\n"),
	Entry("adds and removes items", "a:\n  # 0\n  - p # 1\n  - q # 2\n  - r # 3\n", "a", `["x", "p", "r", "z"]`, "a:\n  - x\n  # 0\n  - p # 1\n  - r # 3\n  - z\n"),
	Entry("removes an item and changes the next", "a:\n- p = 1 # 1\n- q = 2 # 2\n", "a", `["q = 3"]`, "a:\n- q = 3 # 2\n"),
	Entry("adds an item and changes the next", "a:\n- p = 2, 1 # 1\n", "a", `["x = 1", "p = 2"]`, "a:\n- x = 1\n- p = 2 # 1\n"),
	Entry("gives no new item the comment of one that went elsewhere", "a:\n- d24 # 1\n- d26 # 2\n", "a", `["d26", "d25"]`, "a:\n- d26 # 2\n- d25\n"),
	Entry("moves items with their comments", "a:\n  # 0\n  - p # 1\n  - 'q'\n  - r  # 3\n# d\n", "a", `["q", "r", "p"]`, "a:\n  - 'q'\n  - r  # 3\n  # 0\n  - p # 1\n# d\n"),
	Entry("moves lines in brackets", "a: [\n  p, # 1\n  q # 2\n]\n", "a", `["q", "p"]`, "a: [\n  q, # 2\n  p # 1\n]\n"),
	Entry("moves items in brackets", "a: ['p', q] # c\n", "a", `["q", "p"]`, "a: [q, 'p'] # c\n"),
	Entry("changes an item beside an empty one", "a: [open, \"\"]\n", "a", `["shut", ""]`, "a: [shut, \"\"]\n"),
	Entry("fills an empty list", "a: []\n", "a[0]", `{"b": 1, "c": 2}`, "a:\n  - b: 1\n    c: 2\n"),
	Entry("removes the key after a dash", "a:\n  - b: 1\n    c: 2 # d\n", "a[0].b", "", "a:\n  - c: 2 # d\n"),
	Entry("removes the only key", "a: # c\n  b: 1\nd: 2\n", "a.b", "", "a: {} # c\nd: 2\n"),
	Entry("removes a line in brackets", "a: [\n  p,\n  q, # c\n]\n", "a[0]", "", "a: [\n  q, # c\n]\n"),
	Entry("removes the last in brackets", "a: [p, q]\n", "a[1]", "", "a: [p]\n"),
	Entry("adds a key beside a merge", "a: &x {b: 1}\nc:\n  <<: *x\n", "c.d", "2", "a: &x {b: 1}\nc:\n  <<: *x\n  d: 2\n"),
	Entry("leaves an alias among the items", "a: &x p\nb: [*x, q]\n", "b", `["p", "r"]`, "a: &x p\nb: [*x, r]\n"),
)

var _ = DescribeTable("A change that would reach another field is refused", func(path, value string) {
	const text = "a: &x {b: 1}\nc: *x\nd: {<<: *x, e: 2}\nf: {g: &y 3}\nh: [*y]\n"
	after, err := change(text, path, value)
	Expect(err).To(MatchError(yamltext.ErrNotAlone))
	Expect(after).To(Equal(text))
}, EntryDescription("%s: %s"),
	Entry(nil, "a.b", "2"), Entry(nil, "c.b", "2"), Entry(nil, "c.z", "2"), Entry(nil, "d.b", ""), Entry(nil, "f", ""), Entry(nil, "f", `{"g": 4}`), Entry(nil, "h", "[4]"))

// sample is a document in every style, which knows where each of its values is.
type sample struct {
	*rand.Rand
	strings.Builder
	leaves  []leaf
	anchors []string
	names   int
}

type leaf struct {
	path       string
	start, end int
	isShared   bool
}

var texts = []string{"x", "a b", "no", "", "0012", "é{day}", "p, q", "a: #b", "it's", `"`, "one\ntwo", "one\n  two\n", " lead", "\t", "- a", "null", "\u2028", "2026-10-17"}

func (s *sample) name(stem string) string {
	s.names++
	return stem + strconv.Itoa(s.names)
}

func (s *sample) comment() {
	if s.IntN(2) == 0 {
		s.WriteString(strings.Repeat(" ", 1+s.IntN(3)) + s.name("# [a, 'b': c"))
	}
}

func (s *sample) scalar(path, indent string, inBrackets bool) {
	l := leaf{path: path, start: s.Len()}
	switch word := s.name("wörd "); s.IntN(9) {
	case 0:
		s.anchors = append(s.anchors, s.name("a"))
		fmt.Fprintf(s, "&%s %s", s.anchors[len(s.anchors)-1], word)
	case 1:
		if l.isShared = len(s.anchors) > 0; l.isShared {
			word = "*" + s.anchors[s.IntN(len(s.anchors))]
		}
		s.WriteString(word)
	case 2:
		s.WriteString(`"` + word + ` \" # ]"`)
	case 3:
		s.WriteString("'" + word + " '', }'")
	case 4:
		s.WriteString(word + "\n" + indent + "  goes on")
	case 5:
		if !inBrackets {
			s.WriteString([]string{"|", "|-", ">"}[s.IntN(3)] + "\n" + indent + "   " + word + "\n\n" + indent + "     # no comment")
			l.end = s.Len()
			s.leaves = append(s.leaves, l)
			return
		}
		fallthrough
	default:
		s.WriteString(word)
	}
	l.end = s.Len()
	if s.leaves = append(s.leaves, l); !inBrackets {
		s.comment()
	}
}

func (s *sample) inBrackets(path, indent string, depth int) {
	isList := s.IntN(2) == 0
	brackets := map[bool]string{true: "[]", false: "{}"}[isList]
	s.WriteString(brackets[:1] + strings.Repeat(" ", s.IntN(2)))
	for i, count := 0, 1+s.IntN(3); i < count; i++ {
		step := strconv.Itoa(i)
		if !isList {
			step = s.name("k")
			s.WriteString(step + ": ")
		}
		if depth > 0 && s.IntN(4) == 0 {
			s.inBrackets(path+"."+step, indent, depth-1)
		} else {
			s.scalar(path+"."+step, indent, true)
		}
		if i < count-1 || s.IntN(4) == 0 {
			if s.WriteString(", "); s.IntN(3) == 0 {
				s.comment()
				s.WriteString("\n" + indent + "  ")
			}
		}
	}
	s.WriteString(brackets[1:])
}

// block begins on the line of a dash, if it follows one.
func (s *sample) block(path, indent string, isList, followsDash bool, depth int) {
	for i := range 1 + s.IntN(3) {
		if i > 0 || !followsDash {
			if s.IntN(3) == 0 {
				s.WriteString("\n" + indent + s.name("# above "))
			}
			s.WriteString("\n" + indent)
		}
		step, lead := strconv.Itoa(i), "-"
		if !isList {
			step = s.name("k")
			lead = step + ":"
		}
		s.WriteString(lead)
		switch inner, kind := path+"."+step, s.IntN(2+min(depth, 3)); {
		case kind == 0:
			s.WriteString(" ")
			s.scalar(inner, indent, false)
		case kind == 1:
			s.WriteString(" ")
			s.inBrackets(inner, indent, 1)
			s.comment()
		case isList:
			s.WriteString(" ")
			s.block(inner, indent+"  ", false, true, depth-1)
		case kind == 2:
			s.comment()
			s.block(inner, indent+strings.Repeat(" ", 2*s.IntN(2)), true, false, depth-1)
		default:
			s.comment()
			s.block(inner, indent+strings.Repeat(" ", 2+2*s.IntN(2)), false, false, depth-1)
		}
	}
}

// eachLeaf gives the values of many documents, and whether another field uses each.
func eachLeaf(visit func(text string, l leaf, value string)) {
	for seed := range uint64(60) {
		s := &sample{Rand: rand.New(rand.NewPCG(seed, 17))}
		s.WriteString("first: 2048Mi")
		s.block("", "", false, false, 4)
		text := s.String() + "\n# The end.\n"
		for _, l := range s.leaves {
			anchor, isAnchored := strings.CutPrefix(strings.Fields(text[l.start:])[0], "&")
			l.isShared = l.isShared || isAnchored && regexp.MustCompile(`\*`+anchor+`\b`).MatchString(text)
			visit(text, l, texts[s.IntN(len(texts))])
		}
	}
}

var comments = regexp.MustCompile(`# (\[a, 'b': c|above )\d+`)

// asKubectlReads returns the value at a path.
func asKubectlReads(text, path string) *yaml.Node {
	GinkgoHelper()
	tree := specs.Must(yamltext.FromJSON(string(specs.Must(kubeyaml.YAMLToJSONStrict([]byte(text))))))
	return specs.Must(yamltext.Parse(yamltext.Format(tree))).Find(yamltext.ParsePath(path))
}

func quoted(text string) string { return string(specs.Must(json.Marshal(text))) }

var _ = Describe("In documents with comments, brackets and anchors", func() {
	It("a new value changes the bytes of the old one, and no others", func() {
		eachLeaf(func(text string, l leaf, value string) {
			after, err := change(text, l.path, quoted(value))
			if l.isShared {
				Expect(err).To(MatchError(yamltext.ErrNotAlone))
				return
			}
			Expect(err).NotTo(HaveOccurred(), "%s = %q in\n%s", l.path, value, text)
			// A block of text has its lines after the comment on the first.
			rest, below, _ := strings.Cut(text[l.end:], "\n")
			Expect(after).To(And(HavePrefix(text[:l.start]), HaveSuffix("\n"+below)))
			written, hasAnchor := strings.CutPrefix(after[l.start:len(after)-len(below)], regexp.MustCompile(`^&\w+ `).FindString(text[l.start:]))
			Expect(hasAnchor).To(BeTrue(), after)
			Expect(written).To(Or(HaveSuffix(rest+"\n"), MatchRegexp(`^\|-?`+regexp.QuoteMeta(rest)+"\n")))
			Expect(asKubectlReads(after, l.path)).To(And(HaveField("Value", value), HaveField("Tag", "!!str")))
		})
	})

	It("a new key or item only adds bytes", func() {
		eachLeaf(func(text string, l leaf, value string) {
			path := yamltext.ParsePath(l.path).Parent()
			step := "new"
			if parent := specs.Must(yamltext.Parse(text)).Find(path); parent.Kind == yaml.SequenceNode {
				step = strconv.Itoa(len(parent.Content))
			}
			added := strings.Join(append(path, step), ".")
			after, err := change(text, added, quoted(value))
			Expect(err).NotTo(HaveOccurred(), "%s = %q in\n%s", added, value, text)
			same := 0
			for text[same] == after[same] {
				same++
			}
			Expect(after).To(HaveSuffix(text[same:]))
			Expect(asKubectlReads(after, added)).To(HaveField("Value", value))
			Expect(change(after, added, "")).To(Equal(text))
		})
	})

	It("a list that is reversed keeps all its bytes", func() {
		eachLeaf(func(text string, l leaf, _ string) {
			d, path := specs.Must(yamltext.Parse(text)), yamltext.ParsePath(l.path).Parent()
			if d.Find(path).Kind != yaml.SequenceNode || strings.Contains(text, "*") { // An alias cannot come before its anchor.
				return
			}
			reversed := &yaml.Node{Kind: yaml.SequenceNode, Content: slices.Clone(d.Find(path).Content)}
			slices.Reverse(reversed.Content)
			after, err := d.Set(path, reversed)
			Expect(err).NotTo(HaveOccurred(), "%s in\n%s", path, text)
			Expect(slices.Sorted(slices.Values([]byte(after.String())))).To(Equal(slices.Sorted(slices.Values([]byte(text)))))
		})
	})

	It("a removal touches only its own lines", func() {
		eachLeaf(func(text string, l leaf, _ string) {
			if l.isShared {
				return
			}
			after, err := change(text, l.path, "")
			Expect(err).NotTo(HaveOccurred(), "%s in\n%s", l.path, text)
			rest, _, _ := strings.Cut(text[l.end:], "\n")
			isOwn := func(comment string) bool { return strings.HasSuffix(rest, comment) }
			Expect(slices.DeleteFunc(comments.FindAllString(after, -1), isOwn)).To(HaveExactElements(slices.DeleteFunc(comments.FindAllString(text, -1), isOwn)))
			Expect(len(text) - len(after)).To(BeNumerically("<=", l.end+len(rest)-strings.LastIndexByte(text[:l.start], '\n')+len("\n            ")))
		})
	})
})

// FuzzChange holds that any text either takes a change or stays as it is.
func FuzzChange(f *testing.F) {
	f.Add("a: &x [p, {b: 'q'}] # c\nd:\n  - |\n    e\n  - f:\n", "d[1].f.g", `["h", {"i": null}]`)
	f.Add("? a\n: !!str b\r\nc: {d}", "c.d", "")
	f.Fuzz(func(t *testing.T, text, path, value string) {
		if _, err := yamltext.Parse(text); err != nil || len(yamltext.ParsePath(path)) == 0 || value != "" && !json.Valid([]byte(value)) {
			return
		}
		g := NewWithT(t)
		after, err := change(text, path, value)
		if err != nil {
			g.Expect(after).To(Equal(text))
		}
		g.Expect(yamltext.Parse(after)).Error().NotTo(HaveOccurred())
	})
}
