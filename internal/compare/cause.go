// Package compare judges one key from its copies in a topic and its rows in a
// source, and gathers the keys by cause. It does no I/O.
package compare

import "github.com/topicguard/topicguard/internal/rules"

// A Cause is one way in which a key can be wrong.
type Cause uint8

// The causes. None is the zero value.
const (
	None Cause = iota
	NeverDeleted
	StaleSpelling
	NeverPublished
	MissingSpelling
	MissedTombstone
	PurgedTombstone
	LostToRetention
	FalselyDeleted
	FieldsDiffer
	NullCell
	Duplicate
	Keyless
	TombstoneElsewhere
	LiveTwice
	OffPartitioner
	TombstoneMisspelled
	SpelledTwice
	OffPattern
	FalseTombstone
	BadKey
	BadValue
	Regression
	NoVersion
	NullKey
	HadFalseTombstone
	HadBadValue
	HadRegression
)

type about struct {
	rule, id string
	proven   bool
	text     string // follows "3 keys: "
	fix      string // if it is not the rule's
}

const spellingFix = "Spell keys one way on both sides. Then send a tombstone for the old spelling, and publish the right one."

var causes = [...]about{
	NeverDeleted:    {rules.DrillStale, "delete-never-published", false, "live in the topic and gone from the source; the delete was never published", ""},
	StaleSpelling:   {rules.DrillStale, "key-spelling", false, "live in the topic, while the source has another spelling of the same key", spellingFix},
	NeverPublished:  {rules.DrillMissing, "never-published", true, "in the source, with no record in a log from which nothing was ever removed; never published", ""},
	MissingSpelling: {rules.DrillMissing, "key-spelling", false, "in the source, while the topic has another spelling of the same key", spellingFix},
	MissedTombstone: {rules.DrillMissing, "deleted-in-topic", true, "deleted in the topic and still in the source; if that is a consumer's store, it missed the tombstone", ""},
	PurgedTombstone: {rules.DrillMissing, "missed-tombstone", false, "in the source, with no record in a log that has been cleaned; " +
		"a consumer's store missed a tombstone that is now purged, or a database's row was never published", ""},
	LostToRetention: {rules.DrillMissing, "lost-to-retention", false, "in the source, with no record in a log whose start has moved; lost to retention", "Make the topic compact-only, then publish the rows again."},
	FalselyDeleted:  {rules.DrillMissing, "false-tombstone", true, "in the source, while the topic's last record is a false tombstone", ""},
	FieldsDiffer:    {rules.DrillDifferent, "fields-differ", true, "the two sides differ in", ""},
	NullCell: {rules.DrillDifferent, "null-in-csv", false, "null in the topic and empty in a CSV file, which cannot tell the two apart, in",
		`If an empty cell stands for null, declare null_as: "" in the source.`},
	Duplicate:           {rules.DrillSource, "duplicate-key", true, "more than one row in the source has the key", ""},
	Keyless:             {rules.DrillSource, "no-key", true, "the source's key is null, absent or not of the key's format", ""},
	TombstoneElsewhere:  {rules.DrillSplitKey, "tombstone-in-another-partition", true, "the tombstone is in another partition than the value, and cannot remove it", ""},
	LiveTwice:           {rules.DrillSplitKey, "live-in-two-partitions", true, "live in more than one partition", ""},
	OffPartitioner:      {rules.DrillSplitKey, "off-partitioner", true, "not in the partition that the declared partitioner gives", ""},
	TombstoneMisspelled: {rules.DrillKeySpelling, "tombstone-in-another-spelling", true, "the tombstone spells the key with other bytes than the value, and cannot remove it", ""},
	SpelledTwice:        {rules.DrillKeySpelling, "two-spellings", true, "live under more than one spelling", ""},
	OffPattern:          {rules.DrillKeySpelling, "off-pattern", true, "the key breaks the declared pattern", ""},
	FalseTombstone:      {rules.DrillFalseTombstone, "false-tombstone", true, "the last record spells a delete as a value", ""},
	BadKey:              {rules.DrillUndecodable, "key", true, "the key does not decode, so its record changes no key that does", ""},
	BadValue:            {rules.DrillUndecodable, "value", true, "the last value does not decode", ""},
	Regression:          {rules.DrillVersion, "regression", true, "the last record has a lower version than an earlier one", ""},
	NoVersion:           {rules.DrillVersion, "no-version", true, "the last record has no version field that is a whole number or a time", "Correct value.version, or publish the key again with one."},
	NullKey:             {rules.DrillNullKey, "null-key", true, "no key", ""},
	HadFalseTombstone:   {rules.DrillFalseTombstone, "superseded", true, "a record before the last spells a delete as a value", ""},
	HadBadValue:         {rules.DrillUndecodable, "superseded", true, "a value before the last does not decode", ""},
	HadRegression:       {rules.DrillVersion, "superseded", true, "the version went down before the last record", ""},
}

// Rule returns the id of the rule that the cause breaks.
func (c Cause) Rule() string { return causes[c].rule }

// ID returns the cause's name in reports.
func (c Cause) ID() string { return causes[c].id }
