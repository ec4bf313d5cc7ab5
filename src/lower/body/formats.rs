//! What the formats of `printf` and `scanf` do with the arguments that follow them.

use super::Builder;

use crate::base::Span;
use crate::ir::{Expr, ExprKind, Type, TypeId};
use crate::logic::bits::{Operator, Sign};
use crate::lower::build;

use crate::lower::library::format::{self, Amount, Conversion, Length, Piece};

/// The characters that end a `%s` of `scanf`.
const SPACES: &[u8] = b" \t\n\x0b\x0c\r";

fn size(number: u64) -> Expr {
    Expr::constant(number.into(), TypeId::SIZE)
}

/// The arguments that a format has yet to take.
type Arguments = std::vec::IntoIter<Expr>;

impl Builder<'_, '_> {
    /// Checks a `printf`. With an `output`, which is a buffer and its size, it gives the length of the text.
    pub(super) fn print(&mut self, format: Expr, output: Option<(Expr, Expr)>, span: Span) -> Expr {
        if let ExprKind::Choose(condition, a, b) = self.make().uncast(format.clone()).kind {
            let (condition, length) = (
                self.save(*condition, span),
                self.temporary(TypeId::SIZE, span),
            );
            for (condition, format) in [(condition.clone(), a), (build::not(condition), b)] {
                self.when(condition, span, |this| {
                    let own = this.print(*format, output.clone(), span);
                    this.set(length, own, span);
                });
            }
            return self.read(length);
        }
        let pieces = self
            .literal(&format)
            .and_then(|text| format::of_printf(&text));
        let rest = self.present_call().rest.clone();
        let is_plain =
            |pieces: &Vec<Piece>| pieces.iter().all(|piece| matches!(piece, Piece::Text(_)));
        let Some(pieces) = pieces.filter(|pieces| rest.is_some() || is_plain(pieces)) else {
            self.unseen_format(format, rest, span);
            return self.helper("some", vec![size(u32::MAX.into())], span);
        };
        let (mut arguments, mut total, mut strings) =
            (rest.unwrap_or_default().into_iter(), size(0), Vec::new());
        for piece in pieces {
            let length = match piece {
                Piece::Text(length) => size(length),
                Piece::Conversion(conversion) => self.print_one(
                    &conversion,
                    &mut arguments,
                    output.is_some(),
                    &mut strings,
                    span,
                ),
            };
            total = self.make().binary(
                Operator::Add,
                total,
                self.make().convert(length, TypeId::SIZE),
            );
        }
        let Some((target, room)) = output else {
            return size(0);
        };
        let total = self.save(total, span);
        for string in strings
            .into_iter()
            .filter(|_| build::constant(&room) != Some(0))
        {
            let whole = self.make().binary(Operator::Add, total.clone(), size(1));
            let written = self.helper("least", vec![whole, room.clone()], span);
            let written = self.make().convert(written, TypeId::SIZE);
            self.apart(
                [(self.make().uncast(target.clone()), written), string],
                span,
            );
        }
        total
    }

    /// A format that is passed on with its arguments has been checked against them where they were given.
    fn unseen_format(&mut self, format: Expr, rest: Option<Vec<Expr>>, span: Span) {
        if rest.is_none() && self.is_passed_on(&format) {
            self.helper("string", vec![format], span);
        } else {
            let is_alone = build::boolean(rest.is_some_and(|rest| rest.is_empty()));
            self.helper("unseen_format", vec![format, is_alone], span);
        }
    }

    /// The next argument, after a check that there is one and that it is a pointer if it must be.
    fn next_argument(
        &mut self,
        arguments: &mut Arguments,
        letter: u8,
        is_pointer: bool,
        span: Span,
    ) -> Option<Expr> {
        let argument = arguments.next();
        let fault = match &argument {
            None => "has too few arguments for its format".into(),
            Some(argument) if is_pointer && !self.make().is_pointer(argument.ty) => {
                format!("is given no pointer for a `%{}`", letter as char)
            }
            Some(_) => return argument,
        };
        self.require(build::boolean(false), &fault, span);
        None
    }

    /// A width or a precision, as an `int`.
    fn amount(&mut self, amount: Amount, arguments: &mut Arguments, span: Span) -> Option<Expr> {
        let int = self.make().int;
        match amount {
            Amount::None => None,
            Amount::Fixed(number) => Some(Expr::constant(number.into(), int)),
            Amount::Argument => {
                let argument = self.next_argument(arguments, b'*', false, span)?;
                Some(self.convert(argument, int, span))
            }
        }
    }

    /// Gives the length of the output if it is `measured`, and adds to `strings` what it reads.
    fn print_one(
        &mut self,
        conversion: &Conversion,
        arguments: &mut Arguments,
        is_measured: bool,
        strings: &mut Vec<(Expr, Expr)>,
        span: Span,
    ) -> Expr {
        let &Conversion {
            letter,
            length: modifier,
            ..
        } = conversion;
        let [width, precision] =
            [conversion.width, conversion.precision].map(|it| self.amount(it, arguments, span));
        let takes_pointer = matches!(letter, b's' | b'n');
        let argument = match letter {
            b'm' => Some(size(0)),
            _ => self.next_argument(arguments, letter, takes_pointer, span),
        };
        let Some(argument) = argument else {
            return size(0);
        };
        if !takes_pointer && letter != b'm' && !self.is_passed_alike(conversion, argument.ty, span)
        {
            let fault = format!(
                "is given a `{}` for a `%{}` of another kind or size",
                self.make().show(argument.ty),
                letter as char
            );
            self.require(build::boolean(false), &fault, span);
        }
        let length = match (letter, modifier) {
            (b's', Length::Plain) => {
                // A negative precision is none, and so is the huge limit that it makes.
                let limit =
                    precision.map_or(size(u64::MAX), |it| self.make().convert(it, TypeId::SIZE));
                let length = self.helper("prefix", vec![argument.clone(), limit], span);
                let length = self.make().convert(length, TypeId::SIZE);
                strings.push((self.make().uncast(argument), length.clone()));
                length
            }
            (b's', _) => {
                let ends = build::unmodelled("the end of a wide string", TypeId::BOOL, span);
                self.require(ends, "reads a wide string", span);
                self.helper("some", vec![size(u32::MAX.into())], span)
            }
            (b'n', _) => {
                self.store_scanned(argument, conversion, false, span);
                return size(0);
            }
            _ if !is_measured => return size(0),
            _ => self.length_of_number(conversion, argument, precision, span),
        };
        let Some(width) = width.filter(|_| is_measured) else {
            return length;
        };
        let (length, make) = (
            self.stable(self.make().convert(length, TypeId::SIZE), span),
            self.make(),
        );
        let (width, zero) = (
            make.convert(width, TypeId::LONG),
            make.integer(0, TypeId::LONG),
        );
        let negated = make.binary(Operator::Subtract, zero.clone(), width.clone());
        let width = make.convert(
            build::choose(make.less(width.clone(), zero), negated, width),
            TypeId::SIZE,
        );
        build::choose(make.less(length.clone(), width.clone()), width, length)
    }

    /// Whether an argument takes the place that the conversion reads. If not, those after it are out of step too.
    fn is_passed_alike(&mut self, conversion: &Conversion, ty: TypeId, span: Span) -> bool {
        let wanted = match conversion.is_floating() {
            true => self.size_of_target(conversion, span).max(8),
            false => self.size_of_target(conversion, span),
        };
        let make = self.make();
        let words = |bytes: u64| bytes.div_ceil(make.pointer_size);
        conversion.is_floating() != make.is_modelled(ty) && words(wanted) == words(make.size(ty))
    }

    fn size_of_target(&mut self, conversion: &Conversion, span: Span) -> u64 {
        if conversion.is_floating() && conversion.length == Length::Longest {
            let bytes = self.helper("longest", Vec::new(), span);
            return build::constant(&bytes).expect("it is a `sizeof`") as u64;
        }
        conversion.size_of_target(self.make().pointer_size)
    }

    /// Exact for a character and for most integers, and otherwise unmodelled within a bound.
    fn length_of_number(
        &mut self,
        conversion: &Conversion,
        number: Expr,
        precision: Option<Expr>,
        span: Span,
    ) -> Expr {
        let digits = precision.as_ref().map(build::constant);
        let base = match conversion.letter {
            b'c' if conversion.length == Length::Plain => return size(1),
            b'd' | b'i' | b'u' => 10,
            b'x' | b'X' => 16,
            b'o' => 8,
            _ => 0,
        };
        if base == 0
            || conversion.is_ornate
            || matches!(digits, Some(None | Some(0)))
            || !self.make().is_integer(number.ty)
            || self.make().size(number.ty) < conversion.size_of_target(self.make().pointer_size)
        {
            let most = match digits {
                Some(None) => u32::MAX.into(),
                _ => conversion.most_without_precision() + digits.flatten().unwrap_or(6) as u64,
            };
            return self.helper("some", vec![size(most)], span);
        }
        let sign = if matches!(conversion.letter, b'd' | b'i') {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        let width = conversion.length.of_integer(self.make().pointer_size) as u32 * 8;
        let ty = self.linker.make.intern(Type::Int(width, sign));
        let (make, fewest) = (self.make(), digits.flatten().unwrap_or(1) as u64);
        let number = make.convert(number, ty);
        let greatest = i128::MAX >> (127 - width + u32::from(sign == Sign::Signed));
        let powers = std::iter::successors(Some(base), |power| Some(power * base));
        let powers = Vec::from_iter(powers.take_while(|&power| power <= greatest));
        // `beyond(power)` says that the number has more digits than those below that power.
        let count = |beyond: &dyn Fn(i128) -> Expr, sign: u64| {
            let last = size((powers.len() as u64 + 1).max(fewest) + sign);
            powers
                .iter()
                .enumerate()
                .rfold(last, |more, (index, &power)| {
                    build::choose(
                        beyond(power),
                        more,
                        size((index as u64 + 1).max(fewest) + sign),
                    )
                })
        };
        let shows_plus = conversion.shows_plus && sign == Sign::Signed;
        let positive = count(
            &|power| make.less(make.integer(power - 1, ty), number.clone()),
            shows_plus.into(),
        );
        if sign == Sign::Unsigned {
            return positive;
        }
        let negative = count(
            &|power| make.less(number.clone(), make.integer(1 - power, ty)),
            1,
        );
        build::choose(
            make.less(number.clone(), make.integer(0, ty)),
            negative,
            positive,
        )
    }

    /// A `scanf` of a string, or of a stream if `source` is NULL. It gives the number of items that are assigned.
    pub(super) fn scan(&mut self, format: Expr, source: Expr, span: Span) -> Expr {
        let (int, name) = (self.make().int, self.present_call().function.name());
        let pieces = self
            .literal(&format)
            .and_then(|text| format::of_scanf(&text));
        let (Some(pieces), Some(rest)) = (pieces, self.present_call().rest.clone()) else {
            self.helper("string", vec![format], span);
            let suits = build::unmodelled("a format that is no literal", TypeId::BOOL, span);
            self.require(suits, "has a format that does not suit its arguments", span);
            self.lose_track(&format!("what `{name}` writes"), span);
            return self.unmodelled(&format!("the result of `{name}`"), int, span);
        };
        let is_stream = build::constant(&source) == Some(0);
        let conversions = pieces
            .iter()
            .enumerate()
            .filter_map(|(position, piece)| match piece {
                Piece::Conversion(conversion) => Some((position, conversion)),
                Piece::Text(_) => None,
            });
        let most = conversions
            .clone()
            .filter(|(_, conversion)| conversion.letter != b'n')
            .count() as u64;
        // One more than the result, since that is -1 if the input ends first.
        let outcome = self.helper(
            if is_stream { "any" } else { "some" },
            vec![size(most + 1)],
            span,
        );
        let outcome = self.save(self.make().convert(outcome, int), span);
        let (mut arguments, mut assigned) = (rest.into_iter(), 0);
        for (position, conversion) in conversions {
            let Some(target) = self.next_argument(&mut arguments, conversion.letter, true, span)
            else {
                break;
            };
            assigned += u128::from(conversion.letter != b'n');
            let is_reached = self
                .make()
                .less(Expr::constant(assigned, int), outcome.clone());
            let width = if let Amount::Fixed(width) = conversion.width {
                Some(width.into())
            } else {
                None
            };
            match conversion.letter {
                b's' | b'[' | b'c' if conversion.length != Length::Plain => {
                    let fits = build::unmodelled("a wide or allocated string", TypeId::BOOL, span);
                    self.require(fits, "writes a wide string", span);
                    self.lose_track(&format!("what `{name}` writes"), span);
                }
                b's' | b'[' if is_stream => self.when(is_reached, span, |this| {
                    this.read_word(
                        target,
                        width,
                        conversion.excluded.as_deref().unwrap_or(SPACES),
                        span,
                    )
                }),
                b's' | b'[' => {
                    let is_first = build::boolean(position == 0 && conversion.letter == b's');
                    let arguments = vec![
                        target,
                        size(width.unwrap_or(u64::MAX)),
                        source.clone(),
                        is_first,
                        is_reached,
                    ];
                    self.helper("copy_word", arguments, span);
                }
                b'c' if is_stream => self.when(is_reached, span, |this| {
                    this.receive(
                        this.make().uncast(target),
                        size(width.unwrap_or(1)),
                        &[],
                        span,
                    )
                }),
                b'c' => self.set_bytes(
                    self.make().uncast(target),
                    None,
                    size(width.unwrap_or(1)),
                    span,
                ),
                b'n' => self.store_scanned(target, conversion, false, span),
                _ if is_stream => self.when(is_reached, span, |this| {
                    this.store_scanned(target, conversion, true, span)
                }),
                // What is unmodelled may be what was there before, so this needs no test that no replay could decide.
                _ => self.store_scanned(target, conversion, false, span),
            }
        }
        self.make()
            .binary(Operator::Subtract, outcome, Expr::constant(1, int))
    }

    fn read_word(&mut self, target: Expr, width: Option<u64>, except: &[u8], span: Span) {
        let more = self.helper(
            "any",
            vec![size(width.map_or(u32::MAX as u64 - 1, |width| width - 1))],
            span,
        );
        let length = self.make().binary(
            Operator::Add,
            self.make().convert(more, TypeId::SIZE),
            size(1),
        );
        self.helper("text", vec![target.clone()], span);
        self.receive(
            self.make().uncast(target.clone()),
            length.clone(),
            except,
            span,
        );
        self.helper("end", vec![target, length], span);
    }

    /// Writes a number of the size that the conversion says, which is input or else unmodelled.
    fn store_scanned(&mut self, target: Expr, conversion: &Conversion, is_input: bool, span: Span) {
        let bytes = self.size_of_target(conversion, span);
        let (make, name) = (self.make(), self.present_call().function.name());
        let target = make.uncast(target);
        let object = make.dereference(target.clone(), span);
        let (own, is_scalar) = (
            make.size(object.ty),
            !make.is_raw(object.ty) && !make.is_aggregate(object.ty),
        );
        let is_variable =
            matches!(&target.kind, ExprKind::AddressOf(place) if !make.is_aggregate(place.ty));
        if is_scalar && own == bytes {
            match is_input && make.is_integer(object.ty) {
                true => {
                    let value = self.arbitrary(object.ty, span);
                    self.assign(object, value, span);
                }
                false => self.overwrite(object, &format!("what `{name}` writes"), span),
            }
        } else if own < bytes && (is_scalar || is_variable) {
            let fault = format!(
                "writes {bytes} bytes for a `%{}` into a `{}`",
                conversion.letter as char,
                make.show(object.ty)
            );
            self.require(build::boolean(false), &fault, span);
        } else {
            self.set_bytes(target, None, size(bytes), span);
        }
    }
}
