package rules

// The ids of the rules that migrate judges.
const (
	MigrateUnmapped  = "migrate/unmapped"
	MigrateCollision = "migrate/collision"
	MigrateDiffers   = "migrate/differs"
	MigrateGate      = "migrate/gate"
)

var migrateRules = judgedBy("migrate",
	&Rule{
		ID:    MigrateUnmapped,
		Holds: "Every live old key maps to one new key. In a rollback, every live new key has an old one.",
		Why:   "The key's state does not come along.",
		Fix:   "Complete the mapping, or delete the keys that are of no use.",
		Notes: "`retire` erases unmapped keys only with --allow data-loss, whatever is waived.",
	},
	&Rule{
		ID:    MigrateCollision,
		Holds: "Where several live old keys map to one new key, the `collisions` policy picks one.",
		Why:   "A new key can hold only one of their values.",
		Fix:   "Correct the mapping, or declare `collisions: highest-version` or `latest`.",
	},
	&Rule{
		ID:    MigrateDiffers,
		Holds: "Through the mapping, the old keys and the new ones hold the same state.",
		Why:   "A consumer that moves to the new keys would see other state than before.",
		Fix:   "Run `topicguard migrate publish`. If a producer wrote the new key, find out why its two writes differ.",
	},
	&Rule{
		ID:    MigrateGate,
		Holds: "The step's gates are met.",
		Why:   "A step taken early destroys state, or the way back.",
		Fix:   "See `topicguard migrate status`.",
		Notes: "Neither a waiver nor --skip opens a gate.",
	},
)
