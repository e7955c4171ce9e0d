//! Names for the enums that a user chooses among.

/// Gives an enum `ALL`, `name`, `Display` and `FromStr`.
macro_rules! named_choices {
    ($choice:ident for $setting:literal { $($variant:ident: $name:literal),* $(,)? }) => {
        impl $choice {
            /// Every choice. Later releases may add more.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name that [`str::parse`] takes, as on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }
        }

        impl std::fmt::Display for $choice {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $choice {
            type Err = $crate::error::Error;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                Self::ALL.iter().copied().find(|choice| choice.name() == name).ok_or_else(|| {
                    let why = format!("cannot be '{name}'; choose among {}", [$($name),*].join(", "));
                    Self::Err::bad_setting($crate::error::ErrorKind::Usage, $setting, why)
                })
            }
        }
    };
}
pub(crate) use named_choices;
