//! The format strings of `printf` and `scanf` (C17 7.21.6), with the additions of POSIX and glibc.

#[derive(Debug, PartialEq, Eq)]
pub enum Piece {
    /// So many characters that take no argument.
    Text(u64),
    Conversion(Conversion),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Conversion {
    pub letter: u8,
    pub length: Length,
    pub width: Amount,
    pub precision: Amount,
    /// A number that is not negative starts with a plus or a space.
    pub shows_plus: bool,
    /// It has a prefix such as `0x`, or the locale's separators.
    pub is_ornate: bool,
    /// Of a `%[`: the characters that end it.
    pub excluded: Option<Vec<u8>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Amount {
    #[default]
    None,
    Fixed(u32),
    Argument,
}

/// The modifiers `hh`, `h`, none, those as wide as a pointer, and those of 64 bits or of a `long double`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Length {
    Char,
    Short,
    #[default]
    Plain,
    Long,
    Longest,
}

impl Length {
    pub fn of_integer(self, pointer_size: u64) -> u64 {
        match self {
            Self::Char => 1,
            Self::Short => 2,
            Self::Plain => 4,
            Self::Long => pointer_size,
            Self::Longest => 8,
        }
    }
}

impl Conversion {
    pub fn is_floating(&self) -> bool {
        b"aefg".contains(&self.letter.to_ascii_lowercase())
    }

    /// How many bytes `scanf` writes for a number that is no `long double`.
    pub fn size_of_target(&self, pointer_size: u64) -> u64 {
        match self.length {
            _ if self.letter == b'p' => pointer_size,
            Length::Long if self.is_floating() => 8,
            length => length.of_integer(pointer_size),
        }
    }

    /// A bound on what `printf` writes beside the digits that the precision asks for.
    pub fn most_without_precision(&self) -> u64 {
        // A separator may follow each digit, and takes up to four bytes.
        let factor = if self.is_ornate { 5 } else { 1 };
        factor
            * match (self.letter.to_ascii_lowercase(), self.length) {
                (b'f', Length::Longest) => 4935,
                (b'f', _) => 311,
                (b'e' | b'g', _) => 9,
                (b'p', _) => 12,
                (b'm', _) => 1024,
                (b'b', _) => 64,
                _ => 34,
            }
    }
}

/// A bound on the length of what `strftime` writes. A year may take eleven characters, and a locale's text many.
pub fn longest_time(format: &[u8]) -> u64 {
    let (mut bytes, mut total) = (format.iter(), 0);
    while let Some(&byte) = bytes.next() {
        total += match (byte == b'%').then(|| bytes.next()).flatten() {
            None | Some(b'%' | b'n' | b't' | b'u' | b'w') => 1,
            Some(
                b'd' | b'e' | b'g' | b'H' | b'I' | b'm' | b'M' | b'S' | b'U' | b'V' | b'W' | b'y',
            ) => 2,
            Some(b'j' | b'R' | b'z') => 5,
            Some(b'D' | b'T') => 8,
            Some(b'C' | b'G' | b'Y') => 11,
            Some(b'F' | b's') => 20,
            Some(b'a' | b'A' | b'b' | b'B' | b'h' | b'p' | b'Z') => 64,
            Some(b'c' | b'r' | b'x' | b'X') => 250,
            Some(_) => return u32::MAX.into(),
        };
    }
    total
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take_if(&mut self, wanted: &[u8]) -> Option<u8> {
        self.0.first().filter(|first| wanted.contains(first))?;
        self.0.split_off_first().copied()
    }

    fn text(&mut self) -> u64 {
        let length = self.0.iter().take_while(|&&byte| byte != b'%').count();
        self.0 = &self.0[length..];
        length as u64
    }

    fn amount(&mut self) -> Amount {
        if self.take_if(b"*").is_some() {
            return Amount::Argument;
        }
        let digits =
            std::iter::from_fn(|| self.take_if(b"0123456789")).map(|digit| u32::from(digit - b'0'));
        let number = digits.reduce(|number, digit| number.saturating_mul(10).saturating_add(digit));
        number.map_or(Amount::None, |number| {
            Amount::Fixed(number.min(i32::MAX as u32))
        })
    }

    fn length(&mut self) -> Length {
        match self.take_if(b"hlLqjzZt") {
            None => Length::Plain,
            Some(b'h') => self.take_if(b"h").map_or(Length::Short, |_| Length::Char),
            Some(b'l') => self.take_if(b"l").map_or(Length::Long, |_| Length::Longest),
            Some(b'z' | b'Z' | b't') => Length::Long,
            Some(_) => Length::Longest,
        }
    }

    /// The characters that are not in the set that follows a `%[`.
    fn excluded(&mut self) -> Option<Vec<u8>> {
        let is_negated = self.take_if(b"^").is_some();
        let end = 1 + self.0.get(1..)?.iter().position(|&byte| byte == b']')?;
        let set = &self.0[..end];
        self.0 = &self.0[end + 1..];
        let has = |byte: &u8| {
            let is_range =
                |at: usize| set[at] == b'-' && at > 0 && at + 1 < end && set[at - 1] <= set[at + 1];
            (0..end).any(|at| {
                if is_range(at) {
                    (set[at - 1]..=set[at + 1]).contains(byte)
                } else {
                    set[at] == *byte
                }
            })
        };
        Some(
            (0..=u8::MAX)
                .filter(|byte| has(byte) == is_negated)
                .collect(),
        )
    }

    fn pieces(mut self, conversion: impl Fn(&mut Self) -> Option<Piece>) -> Option<Vec<Piece>> {
        let mut pieces = Vec::new();
        while !self.0.is_empty() {
            pieces.push(match self.take_if(b"%") {
                None => Piece::Text(self.text()),
                Some(_) if self.take_if(b"%").is_some() => Piece::Text(1),
                Some(_) => conversion(&mut self)?,
            });
        }
        Some(pieces)
    }
}

/// Nothing if it numbers its arguments, or has a conversion that C does not define.
pub fn of_printf(format: &[u8]) -> Option<Vec<Piece>> {
    Reader(format).pieces(|reader| {
        let flags = Vec::from_iter(std::iter::from_fn(|| reader.take_if(b"-+ #0'I")));
        let width = reader.amount();
        let precision = match reader.take_if(b".").map(|_| reader.amount()) {
            Some(Amount::None) => Amount::Fixed(0),
            precision => precision.unwrap_or_default(),
        };
        Some(Piece::Conversion(Conversion {
            length: reader.length(),
            letter: reader.take_if(b"diouxXbBfFeEgGaAcspnm")?,
            width,
            precision,
            shows_plus: flags.iter().any(|flag| b"+ ".contains(flag)),
            is_ornate: flags.iter().any(|flag| b"#'I".contains(flag)),
            excluded: None,
        }))
    })
}

/// The same. A conversion that assigns nothing counts as text.
pub fn of_scanf(format: &[u8]) -> Option<Vec<Piece>> {
    Reader(format).pieces(|reader| {
        let is_skipped = reader.take_if(b"*").is_some();
        let width = Some(reader.amount())
            .filter(|width| !matches!(width, Amount::Argument | Amount::Fixed(0)))?;
        let (length, letter) = (reader.length(), reader.take_if(b"diouxXfFeEgGaAcspn[")?);
        let excluded = if letter == b'[' {
            Some(reader.excluded()?)
        } else {
            None
        };
        let conversion = Conversion {
            letter,
            length,
            width,
            excluded,
            ..Conversion::default()
        };
        Some(if is_skipped {
            Piece::Text(0)
        } else {
            Piece::Conversion(conversion)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(pieces: Option<Vec<Piece>>) -> Conversion {
        match pieces.unwrap().pop() {
            Some(Piece::Conversion(conversion)) => conversion,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn printf_takes_flags_amounts_and_lengths_in_order() {
        let conversion = only(of_printf(b"a%%b%+-*.lld"));
        assert_eq!(
            (conversion.letter, conversion.length),
            (b'd', Length::Longest)
        );
        assert_eq!(
            (conversion.width, conversion.precision),
            (Amount::Argument, Amount::Fixed(0))
        );
        assert!(conversion.shows_plus && !conversion.is_ornate);
    }

    #[test]
    fn numbered_and_unfinished_conversions_are_not_read() {
        for format in ["%1$s", "100%", "%y"] {
            assert_eq!(of_printf(format.as_bytes()), None);
        }
        assert_eq!(of_scanf(b"%[abc"), None);
    }

    #[test]
    fn a_set_may_start_with_its_own_bracket_and_end_with_a_dash() {
        assert_eq!(only(of_scanf(b"%*d%9[^]a-c-]")).excluded.unwrap(), b"-]abc");
    }
}
