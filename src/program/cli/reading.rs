//! The flags that say how input is read, made from the library's table of them.

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::read::{FLAGS, Flag, FlagKind, ReadOptions, SERIES_FLAGS, Values};

const NO_CONFIG: &str = "no-config";

pub(super) struct ReadFlags<const OF_SERIES: bool = false> {
    pub options: ReadOptions,
    pub ignores_config: bool,
    /// Each flag that was given, as it could be typed.
    pub given: Vec<String>,
}

impl<const OF_SERIES: bool> ReadFlags<OF_SERIES> {
    fn flags() -> impl Iterator<Item = &'static Flag> {
        let own = SERIES_FLAGS.iter().filter(|_| OF_SERIES);
        own.chain(FLAGS.iter().filter(|flag| !OF_SERIES || flag.name != "expected-key"))
    }
}

impl<const OF_SERIES: bool> Args for ReadFlags<OF_SERIES> {
    fn augment_args(command: Command) -> Command {
        let arguments = Self::flags().map(|flag| {
            let argument = Arg::new(flag.name).long(flag.name).help(flag.help);
            let FlagKind::Value { placeholder, values, set } = &flag.kind else {
                return argument.action(ArgAction::SetTrue);
            };
            let checked = |text: &str| set(ReadOptions::new(), text).map(|_| text.to_string());
            let argument = argument.value_name(placeholder).value_parser(checked);
            match values {
                Values::One => argument,
                Values::Many => argument.action(ArgAction::Append).allow_hyphen_values(true),
                Values::OneOf(choices) => {
                    let choices =
                        choices.iter().map(|(name, help)| PossibleValue::new(name).help(help));
                    argument.value_parser(PossibleValuesParser::new(choices))
                }
            }
        });
        let related = |argument: Arg| match argument.get_id().as_str() {
            "header" => argument.overrides_with("no-header"),
            "row-labels" => argument.overrides_with("no-row-labels"),
            "totals" => argument.overrides_with("no-totals"),
            "numbered-header" => argument.conflicts_with("no-header"),
            _ => argument,
        };
        let no_config = Arg::new(NO_CONFIG).long(NO_CONFIG).help("Ignore pathsum.toml files");
        command
            .next_help_heading("Reading")
            .args(arguments.map(related))
            .arg(no_config.action(ArgAction::SetTrue))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const OF_SERIES: bool> FromArgMatches for ReadFlags<OF_SERIES> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let options = Self::flags().try_fold(ReadOptions::new(), |options, flag| match flag.kind {
            FlagKind::Switch(set) if matches.get_flag(flag.name) => Ok(set(options, true)),
            FlagKind::Switch(_) => Ok(options),
            FlagKind::Value { set, .. } => {
                let mut values = matches.get_many::<String>(flag.name).into_iter().flatten();
                values.try_fold(options, |options, value| set(options, value))
            }
        });
        let options = options.map_err(|why| clap::Error::raw(ErrorKind::InvalidValue, why))?;
        let names = Self::flags().map(|flag| flag.name).chain([NO_CONFIG]);
        let given =
            names.filter(|name| matches.value_source(name) == Some(ValueSource::CommandLine));
        let given = given.flat_map(|name| match matches.try_get_many::<String>(name) {
            Ok(Some(values)) => values.map(|value| format!("--{name} {value}")).collect(),
            _ => vec![format!("--{name}")],
        });
        Ok(Self { options, ignores_config: matches.get_flag(NO_CONFIG), given: given.collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}
