package resolve

import (
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
)

// TemplateInputs returns all of a spec that decides what its templates give.
func TemplateInputs(feed v1alpha1.Feed) [][]string {
	spec := feed.FeedSpec()
	inputs := [][]string{{spec.TimeZone}, spec.Parameters, nil}
	for _, filter := range spec.Where {
		inputs[2] = append(inputs[2], filter.Values...)
		if filter.Value != nil {
			inputs[2] = append(inputs[2], *filter.Value)
		}
	}
	switch feed := feed.(type) {
	case *v1alpha1.Datasource:
		inputs = append(inputs, feed.Spec.Variables, []string{feed.Spec.InitialLastRefresh})
		if files := feed.Spec.Files; files != nil {
			inputs = append(inputs, []string{files.Folder, files.Pattern})
		}
		if api := feed.Spec.API; api != nil {
			inputs = append(inputs, apiTemplates(api))
		}
		if database := feed.Spec.Database; database != nil {
			inputs = append(inputs, []string{database.Query})
		}
	case *v1alpha1.Output:
		inputs = append(inputs, []string{feed.Spec.Flow})
		for _, constant := range feed.Spec.Set {
			inputs = append(inputs, []string{constant.Value})
		}
		for _, block := range Destinations(&feed.Spec) {
			inputs = append(inputs, block.templates)
		}
	}
	return inputs
}

// apiTemplates returns an API source's templates as they are written.
func apiTemplates(api *v1alpha1.APISource) []string {
	texts := []string{api.Path}
	for _, pair := range slices.Concat(api.Query, api.Headers) {
		texts = append(texts, pair.Value)
	}
	if api.Body != nil {
		texts = append(texts, string(api.Body.Raw))
	}
	return texts
}
