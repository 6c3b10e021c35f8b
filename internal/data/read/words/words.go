// Package words knows, in many languages, the words that mark totals, titles, units and column names.
//
// They are one kind of evidence among others. If a word is missing here, a Run may ask for a setting where it could
// have decided alone.
package words

import (
	"slices"
	"strings"
	"unicode"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/lazy"
)

// Set holds words in lower case.
type Set map[string]bool

func newSet(words string) Set {
	set := Set{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// The lists of words. Totals name a total.
var (
	Totals = newSet(`total totals totaux totale totali totales totais totaal totalen totalt totalsum totalsumme grandtotal
		sum sums summe summen summa somme somma soma suma sumă gesamt insgesamt gesamtsumme gesamtergebnis gesamtbetrag endsumme
		eindtotaal ialt samtals yhteensä kokku kopā viso razem ogółem łącznie celkem celkom součet spolu súčet összesen mindösszesen
		végösszeg skupaj ukupno toplam jumlah kabuuan jumla tổng σύνολο σύνολα итого итог всего сумма разом всього усього общо укупно
		合計 合计 総計 總計 总计 共计 総合計 計 합계 총계 총합계 รวม ยอดรวม รวมทั้งหมด cyfanswm guztira gjithsej कुल योग المجموع مجموع الإجمالي إجمالي الاجمالي جمع סהכ סך`)
	subtotalWords = newSet(`subtotal subtotals subtotale subtotaal subtotales zwischensumme teilergebnis delsumma delsum
		välisumma mezisoučet részösszeg подытог 小計 小计 소계`)
	// totalHints may label a total, but as well a row of data.
	totalHints = newSet(`all overall alle tous tutti todos tot ttl σ ∑ ergebnis`)
	// totalQualifiers may stand beside a total's word in its label.
	totalQualifiers = newSet(`grand gran sub sous net gross general général générale generale geral genel complessivo parziale
		of for the all i iš cộng общий הכל amount amounts sales value due count rows row records lines items stores
		day daily week month monthly year period page report file zeilen lignes righe filas de del des du da do dei delle di
		umsatz betrag ventes montant vendite importo ventas importe vendas valor revenue orders mes mois mese monat
		january february march april may june july august september october november december`)
	// Statistics label another figure about the rows.
	Statistics = newSet(`count rows records average mean anzahl durchschnitt moyenne promedio`)

	// Reports occur in titles that say what a file is.
	Reports = newSet(`report export exported extract statement generated printed bericht auszug kontoauszug erstellt gedruckt
		rapport relevé généré rapporto estratto generato informe reporte extracto generado relatório extrato overzicht raport raportti rapor
		отчет отчёт выписка レポート 報告書 报表 报告 보고서`)
	// Facts label a fact about a file, as in "Date: ...", but also name columns.
	Facts = newSet(`title created date period from page pages account balance currency iban author company
		datum stand zeitraum von seite seiten konto kontonummer kontostand saldo währung période compte solde devise
		data periodo pagina pagine conto valuta fecha cuenta moneda conta rekening дата период счет счёт остаток 日付 日期`)
	// ColumnNames are common names of columns, and rare as values.
	ColumnNames = newSet(`id name city store shop sku item product customer date day time amount amt qty quantity price value net cost
		memo text description code email country region
		betrag menge preis datum buchungstag artikel filiale kunde montant quantité prix libellé nom ville magasin
		importo quantità prezzo nome città negozio descrizione importe cantidad precio fecha nombre ciudad tienda valor preço quantidade
		bedrag aantal prijs naam belopp beløp beløb määrä päivä hinta kwota ilość cena částka tutar
		дата количество цена магазин 金額 数量 日付 店舗 金额 日期 금액 수량`)
	// Covers occur in the name of a sheet that describes the others, such as "Read me".
	Covers = newSet(`readme read me this file first lies mich moi about info information cover notes instructions help legend contents disclaimer
		hinweise deckblatt liesmich legende leggimi istruzioni legenda lisez lisezmoi notice léame leeme instrucciones portada`)

	unitWords = newSet(`kg g mg t lb lbs oz l ml hl gal m cm mm km mi ft m2 m3 m² m³ h hrs hours min s sec ms days pcs pc units
		unit ea stk stück pz kwh mwh kw mw w v hz bar pa hpa °c °f pct percent ppm kb mb gb euro keur teur meur шт кг руб`)

	// closingLine matches such as END, *** End of report ***, 2 rows and No records found.
	closingLine = lazy.Regexp(`(?i)^\W*(ende?|end of (file|report|data|list|export)|eof|trl|` +
		`\(?\d+ (rows?|records?|lines?|zeilen|righe|lignes|filas)( \w+)?|(rows|records|lines|count): ?\d+|` +
		`(no|keine|aucune?|nessun|sin) (records?|data|rows|results|daten|données?|dato|datos)( \pL+)*)\W*$`)
)

// Split returns a text's runs of letters, in lower case.
func Split(text string) []string {
	// Hebrew shortens its word for a total with a quote inside it.
	text = strings.ReplaceAll(strings.ReplaceAll(text, `"`, ""), "״", "")
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '∑' })
}

// AnyIn reports whether a text has any word of the set.
func (set Set) AnyIn(text string) bool {
	return slices.ContainsFunc(Split(text), func(word string) bool { return set[word] })
}

// AllIn reports whether a text has words, and only those of the set.
func (set Set) AllIn(text string) bool {
	words := Split(text)
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !set[word] })
}

// IsUnit reports such as kg, EUR, %, km/h and [anything].
func IsUnit(cell string) bool {
	if cell == "" || infer.IsNullMarker(cell) {
		return false
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(cell, "in "), "/")
	isSign := func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) }
	return cell[0] == '[' || cell[0] == '(' || unitWords[first] || len(first) > 1 && unitWords[strings.ToLower(first)] ||
		infer.IsCurrency(first) || strings.ContainsFunc(cell, isSign)
}

// IsClosingLine reports a remark such as END or 2 rows.
func IsClosingLine(cell []byte) bool { return len(cell) <= LongestLabel && closingLine().Match(cell) }
